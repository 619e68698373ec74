// Makes one press one move, and lets keys press buttons.
//
// The second half of a double click, or a key that is struck twice, would answer the next question unseen. So a move
// starts a short cooldown, in which clicks and the same key are ignored. Another key still counts.

/** @import { Child } from "twod/dom.js" */
import { button, keyCap } from "twod/dom.js";

const COOLDOWN_MS = 500;
/** @type {string | undefined} The key of the last move, for as long as its cooldown lasts. */
let coolingKey;
let cooldownTimer = 0;

/**
 * Whether a press of the button with this key is a new decision, and not an echo of the last.
 * @param {MouseEvent} event
 * @param {string} key
 */
export function isDeliberate(event, key) {
  const clickCount = event.detail;
  const isFromKeyboard = clickCount === 0;
  if (isFromKeyboard) return key !== coolingKey;
  return coolingKey === undefined && clickCount !== 2;
}

/** @param {string} key The key of the move that was just made. */
export function startCooldown(key) {
  coolingKey = key;
  clearTimeout(cooldownTimer);
  cooldownTimer = setTimeout(() => {
    coolingKey = undefined;
    for (const element of document.querySelectorAll(".once")) element.ariaDisabled = null;
  }, COOLDOWN_MS);
}

/**
 * The attributes of a button that makes a move. Such a button looks disabled during a cooldown.
 * @param {string} key
 * @param {string} className
 */
export function moveButtonAttributes(key, className) {
  return { class: `once ${className}`, "aria-keyshortcuts": key, "aria-disabled": coolingKey && "true" };
}

/**
 * A button that shows its key, acts once for each deliberate press, and starts a cooldown.
 * @param {string} key
 * @param {string} className
 * @param {() => void} act
 * @param {Child[]} children
 */
export function moveButton(key, className, act, ...children) {
  const onPress = (/** @type {MouseEvent} */ event) => {
    if (!isDeliberate(event, key)) return;
    startCooldown(key);
    act();
  };
  return button(moveButtonAttributes(key, className), onPress, keyCap(key), ...children);
}

/**
 * Presses the visible button whose aria-keyshortcuts attribute names this key.
 * @param {KeyboardEvent} event
 */
export function pressByKey(event) {
  const hasModifier = event.ctrlKey || event.altKey || event.metaKey;
  const isBracket = "[]".includes(event.key); // Many keyboards need a modifier to type one.
  if (hasModifier && !isBracket) return;
  if (document.querySelector("dialog[open]")) return;

  const buttons = [...document.querySelectorAll("button")];
  const target = buttons.find((element) => element.ariaKeyShortcuts?.toLowerCase() === event.key.toLowerCase());
  const isHeldDown = event.repeat && !event.key.startsWith("Arrow"); // Only the arrows may repeat.
  if (target?.checkVisibility()) {
    event.preventDefault();
    if (!isHeldDown) target.click();
  } else if (isHeldDown && event.key === "Enter") {
    event.preventDefault(); // The browser would press the focused button again and again.
  }
}
