// One press is one move. The second half of a double click, or a key that is struck twice, would answer the next
// prompt unseen. So for a moment after a move, only another key counts.

/** @import { Child } from "twod/dom.js" */
import { button, keyCap } from "twod/dom.js";

const MOMENT = 500; // milliseconds
/** @type {string | undefined} The key of the move just made, until the moment has passed. */
let recent;
let timer = 0;

/**
 * @param {MouseEvent} event A key's click has the detail 0.
 * @param {string} key
 */
export const isMeant = (event, key) => (event.detail === 0 ? key !== recent : !recent && event.detail !== 2);

/** @param {string} key */
export function moved(key) {
  recent = key;
  clearTimeout(timer);
  timer = setTimeout(() => {
    recent = undefined;
    for (const each of document.querySelectorAll(".once")) each.ariaDisabled = null;
  }, MOMENT);
}

/**
 * The attributes of a button that makes a move.
 * @param {string} key
 * @param {string} kind
 */
export const once = (key, kind) => ({
  class: `once ${kind}`,
  "aria-keyshortcuts": key,
  "aria-disabled": recent && "true",
});

/**
 * @param {string} key
 * @param {string} kind
 * @param {() => void} act
 * @param {Child[]} children
 */
export function action(key, kind, act, ...children) {
  const press = (/** @type {MouseEvent} */ event) => {
    if (!isMeant(event, key)) return;
    moved(key);
    act();
  };
  return button(once(key, kind), press, keyCap(key), ...children);
}

/**
 * A key presses the button that names it.
 * @param {KeyboardEvent} event
 */
export function pressByKey(event) {
  const isHeld = event.repeat && !event.key.startsWith("Arrow");
  const isShortcut = (event.ctrlKey || event.altKey || event.metaKey) && !"[]".includes(event.key);
  if (document.querySelector("dialog[open]") || isShortcut) return;
  const buttons = [...document.querySelectorAll("button")];
  const pressed = buttons.find((each) => each.ariaKeyShortcuts?.toLowerCase() === event.key.toLowerCase());
  if (pressed?.checkVisibility() || (isHeld && event.key === "Enter")) event.preventDefault();
  if (pressed?.checkVisibility() && !isHeld) pressed.click();
}
