// Lets people with real dice enter them as fast as they like.
//
// They type without looking, and a digit means a die at one question and "bank" at the next. So a key is never dropped
// for being early: it waits until its question shows. If a press cannot be entered all the same, the presses after it
// would answer the wrong questions. Those are dropped too, until the people have paused and can read why.

import { buttonFor, isPlainKey } from "twod/presses.js";

const ENTRY_KEY = /^[0-9a-gku]$/;
const PAUSE_MS = 1500;
const DOUBLE_CLICK_MS = 350;

/**
 * @typedef {object} Table What the entries must know of the live table.
 * @property {() => boolean} hasRealDice
 * @property {() => boolean} isAnswering Whether the server has yet to answer the last entry.
 * @property {() => boolean} isAgentsTurn Whether a question will follow without any press.
 * @property {() => void} onChange Is called when a key starts to wait, and when presses are dropped or taken again.
 */

export class Entries {
  /** Why presses were dropped. It stays until the next press is entered. */
  notice = "";
  /** Whether presses are being dropped. */
  #isHalted = false;
  /** @type {string[]} */
  #waitingKeys = [];
  /** @type {MouseEvent | undefined} The last click, for as long as another in its place would be a double click. */
  #recentClick;
  #clickTimer = 0;
  #haltTimer = 0;
  #table;

  /** @param {Table} table */
  constructor(table) {
    this.#table = table;
  }

  get hasWaitingKeys() {
    return this.#waitingKeys.length > 0;
  }

  /**
   * Takes a key that enters something, and keeps it from the rest of the page.
   * @param {KeyboardEvent} event
   */
  takeKey(event) {
    const key = event.key.toLowerCase();
    if (!this.#table.hasRealDice() || !isPlainKey(event) || !ENTRY_KEY.test(key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat) return;
    if (this.#isHalted) {
      this.#halt();
      return;
    }
    this.#waitingKeys.push(key);
    this.pressWaitingKeys();
    if (this.hasWaitingKeys) this.#table.onChange();
  }

  /**
   * Lets a click in the panel through to its button only if it answers the question that is on show.
   * @param {MouseEvent} event
   */
  checkClick(event) {
    const target = event.target instanceof Element && event.target.closest(".once");
    if (!this.#table.hasRealDice() || !event.isTrusted || !target) return;
    const isFromKeyboard = event.detail === 0;
    const isEcho = !isFromKeyboard && target === this.#buttonUnderRecentClick();
    const isTooQuick = event.detail > 1 || this.#table.isAnswering() || this.hasWaitingKeys;
    if (!isEcho && !isTooQuick && !this.#isHalted) {
      this.notice = "";
      if (!isFromKeyboard) this.#noteClick(event);
      return;
    }
    event.stopPropagation();
    if (this.#isHalted) {
      this.#halt();
    } else if (!isEcho) {
      this.dropWaitingKeys("A press came too soon after the last.");
    }
  }

  /** Makes the buttons look disabled that would ignore a click now. */
  markRestingButtons() {
    // To mark only the button that was clicked would show the next person a sealed answer.
    const followsSealedAnswer = this.#recentClick && document.querySelector("[data-sealed]");
    const marksAll = this.#isHalted || followsSealedAnswer;
    const resting = marksAll ? document.querySelectorAll("#panel .once") : [this.#buttonUnderRecentClick()];
    for (const element of resting) element?.setAttribute("aria-disabled", "true");
  }

  /** Presses the waiting keys in order, as far as their questions have been put. */
  pressWaitingKeys() {
    while (this.hasWaitingKeys && !this.#table.isAnswering()) {
      const [key] = this.#waitingKeys;
      const target = buttonFor(key);
      if (target) {
        this.#waitingKeys.shift();
        this.notice = "";
        target.click();
      } else if (this.#table.isAgentsTurn()) {
        return;
      } else {
        this.dropWaitingKeys(`${key.toUpperCase()} is no answer to this question.`);
      }
    }
  }

  /** @param {string} reason A sentence that says why the people must look at the page. */
  dropWaitingKeys(reason) {
    this.#waitingKeys = [];
    this.notice = `${reason} Nothing was entered from there on. Check the table, then go on.`;
    this.#halt();
    this.#table.onChange();
  }

  /** Drops every press until none has come for a while. */
  #halt() {
    this.#isHalted = true;
    clearTimeout(this.#haltTimer);
    this.#haltTimer = setTimeout(() => {
      this.#isHalted = false;
      this.#table.onChange();
    }, PAUSE_MS);
  }

  /** @param {MouseEvent} click */
  #noteClick(click) {
    this.#recentClick = click;
    clearTimeout(this.#clickTimer);
    this.#clickTimer = setTimeout(() => {
      this.#recentClick = undefined;
      this.#table.onChange();
    }, DOUBLE_CLICK_MS);
  }

  /** The button that the second half of a double click, or of a double tap, would hit now. */
  #buttonUnderRecentClick() {
    const click = this.#recentClick;
    return click && document.elementFromPoint(click.clientX, click.clientY)?.closest("#panel .once");
  }
}
