// What the people at a served table can do now.

/** @import { State } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { die, sign } from "twod/art.js";
import { button, capital, fillPanel, html, keyCap } from "twod/dom.js";
import { jokerOf, optionList, optionParts } from "twod/options.js";

/**
 * @typedef {object} Controls
 * @property {(kind: string, given?: object) => void} send
 * @property {boolean} paused
 * @property {() => void} togglePause
 */

const MOVE_KEYS = "123456789abcdefg";
const SLOW = "Still thinking. The first game after an install also compiles the agents, which can take half a minute.";

/**
 * The second click of a double click would land on the next move's button, so it does nothing.
 * @param {string} key
 * @param {string} kind
 * @param {() => void} act
 * @param {Child[]} children
 */
export function action(key, kind, act, ...children) {
  const once = (/** @type {MouseEvent} */ event) => event.detail < 2 && act();
  return button({ class: kind, "aria-keyshortcuts": key }, once, keyCap(key), ...children);
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
export function drawPanel(state, controls) {
  const { send } = controls;
  const undo = state.canUndo && action("u", "", () => send("undo"), "Take it back");
  const notes = state.notes.map((note) => html("p", { class: "quiet" }, note));
  if (state.waitsFor === "keep") {
    const keep = action("k", "", () => send("keep"), "Keep my move");
    const warning = html("p", { class: "warning" }, state.warning);
    fillPanel(html("h2", {}, "That was costly"), warning, html("div", { class: "row" }, undo, keep));
  } else if (state.waitsFor === "move") {
    const hint = action("h", "", () => send("hint"), "Hint");
    fillPanel(...moves(state, controls), ...notes, html("div", { class: "row" }, hint, undo), ...idleJokers(state));
  } else if (state.waitsFor === "throw") {
    fillPanel(...thrower(state, controls), undo && html("div", { class: "row" }, undo));
  } else {
    fillPanel(...waiting(state, controls));
  }
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
function moves({ heading, scene, options }, { send }) {
  const buttons = options.map((option, index) =>
    action(MOVE_KEYS[index], "option", () => send("move", { action: option.action }), ...optionParts(heading, option)),
  );
  const title = heading.people.length > 1 ? `${heading.names[scene.toAct ?? 0]}, your move` : "Your move";
  return [html("h2", {}, title), html("div", { class: "options", id: "moves" }, ...buttons)];
}

/** @param {State} state */
function idleJokers({ heading, scene, options }) {
  const offered = options.map((option) => jokerOf(heading, option));
  return heading.jokers
    .filter((joker, index) => scene.jokers[scene.toAct ?? 0][index] && !offered.includes(joker))
    .map(({ name, effect }) => html("p", { class: "quiet idle" }, sign(name), `${capital(name)}, not now: ${effect}.`));
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
function thrower({ diceDue, scene }, { send }) {
  /** @type {number[]} */
  const faces = [];
  const asking = html("p", { role: "status" }, diceDue > 1 ? "What does the first die show?" : "What does it show?");
  const buttons = [1, 2, 3, 4, 5, 6].map((face) => {
    const pick = () => {
      faces.push(face);
      if (faces.length === diceDue) send("throw", { faces: faces.splice(0) });
      else asking.textContent = `The first shows ${face}. And the second?`;
    };
    return button({ id: `face-${face}`, "aria-label": String(face), "aria-keyshortcuts": face }, pick, die(face));
  });
  return [html("h2", {}, scene.turn), asking, html("div", { class: "row faces" }, ...buttons)];
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
function waiting({ heading, scene, options, problem, after }, { send, paused, togglePause }) {
  if (problem && after === "step") {
    return [
      html("h2", {}, "The game has stopped"),
      html(
        "div",
        { class: "row" },
        action("t", "", () => send("step"), "Try again"),
      ),
    ];
  }
  const title = html("h2", {}, scene.phase === "over" ? "Making the review…" : scene.turn);
  if (heading.people.length > 0) return [title, html("p", { class: "quiet slow" }, SLOW)];
  const pause = button({ id: "pause", "aria-keyshortcuts": "p" }, togglePause, keyCap("p"), paused ? "Play" : "Pause");
  const step = paused && button({ id: "step", "aria-keyshortcuts": "s" }, () => send("step"), keyCap("s"), "One move");
  return [html("div", { class: "row" }, pause, step), title, optionList(heading, options)];
}
