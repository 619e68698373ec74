// Makes one press one move, and lets keys press buttons.
//
// The second half of a double click, or a key that is struck twice, would answer the next question unseen. So a move
// starts a short cooldown, in which clicks and the same key are ignored. Another key still counts. The cooldown starts
// again when the next question shows, however late that is. With real dice there is none, and entries.js stands guard.

/** @import { Child } from "twod/dom.js" */
import { button, keyCap } from "twod/dom.js";

const COOLDOWN_MS = 500;
let hasCooldowns = true;
/** @type {string | undefined} The key of the last move, for as long as its cooldown lasts. */
let coolingKey;
/** @type {string | undefined} The key of the last move, until the next question has shown. */
let unansweredKey;
let cooldownTimer = 0;

/** @param {boolean} isOn */
export function setCooldowns(isOn) {
  hasCooldowns = isOn;
}

/** Is called just before a new question is drawn. */
export function guardNewQuestion() {
  if (unansweredKey !== undefined && hasCooldowns) startCooldown(unansweredKey);
  unansweredKey = undefined;
}

/**
 * Whether a press of the button with this key is a new decision, and not an echo of the last.
 * @param {MouseEvent} event
 * @param {string} key
 */
function isDeliberate(event, key) {
  const clickCount = event.detail;
  const isFromKeyboard = clickCount === 0;
  if (isFromKeyboard) return key !== coolingKey;
  return coolingKey === undefined && clickCount !== 2;
}

/** @param {string} key The key of the move that was just made. */
function startCooldown(key) {
  coolingKey = key;
  clearTimeout(cooldownTimer);
  cooldownTimer = setTimeout(() => {
    coolingKey = undefined;
    for (const element of document.querySelectorAll(".once")) element.ariaDisabled = null;
  }, COOLDOWN_MS);
}

/**
 * A button that shows its key, acts once for each deliberate press, and looks disabled during a cooldown.
 * @param {string} key
 * @param {string} className
 * @param {() => void} act
 * @param {Child[]} children
 */
export function moveButton(key, className, act, ...children) {
  const onPress = (/** @type {MouseEvent} */ event) => {
    if (hasCooldowns) {
      if (!isDeliberate(event, key)) return;
      startCooldown(key);
      unansweredKey = key;
    }
    act();
  };
  const attributes = { class: `once ${className}`, "aria-keyshortcuts": key, "aria-disabled": coolingKey && "true" };
  return button(attributes, onPress, keyCap(key), ...children);
}

/**
 * Whether a key is meant for the page's buttons, and not for the browser or a dialog.
 * @param {KeyboardEvent} event
 */
export function isPlainKey(event) {
  const hasModifier = event.ctrlKey || event.altKey || event.metaKey;
  const isBracket = "[]".includes(event.key); // Many keyboards need a modifier to type one.
  return (!hasModifier || isBracket) && !document.querySelector("dialog[open]");
}

/**
 * The visible button whose aria-keyshortcuts attribute names this key, if there is one.
 * @param {string} key
 */
export function buttonFor(key) {
  const buttons = [...document.querySelectorAll("button")].filter((element) => !element.closest("[inert]"));
  const named = buttons.filter((element) => element.ariaKeyShortcuts?.toLowerCase() === key.toLowerCase());
  return named.find((element) => element.checkVisibility());
}

/**
 * Presses the button of this key.
 * @param {KeyboardEvent} event
 */
export function pressByKey(event) {
  if (!isPlainKey(event)) return;
  const target = buttonFor(event.key);
  const isHeldDown = event.repeat && !event.key.startsWith("Arrow"); // Only the arrows may repeat.
  if (target) {
    event.preventDefault();
    if (!isHeldDown) target.click();
  } else if (isHeldDown && event.key === "Enter") {
    event.preventDefault(); // The browser would press the focused button again and again.
  }
}
