// What the people at a served table can do now.

/** @import { State } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { die, sign } from "twod/art.js";
import { button, capital, changePanel, html, keyCap, update } from "twod/dom.js";
import { jokerOf, optionList, optionParts } from "twod/options.js";
import { action, isMeant, moved, once } from "twod/presses.js";

/**
 * @typedef {object} Controls
 * @property {(kind: string, given?: object) => void} send
 * @property {boolean} paused
 * @property {() => void} togglePause
 * @property {number} firstDie The face that was entered for the first of two real dice, or 0.
 * @property {(face: number) => void} setFirstDie
 */

const MOVE_KEYS = "123456789abcdefg";
const SLOW = "Still thinking. The first game after an install also compiles the agents, which can take half a minute.";

/**
 * @param {State} state
 * @param {Controls} controls
 */
export function drawPanel(state, controls) {
  const parts = { keep: warning, move: moves, throw: thrower, step: waiting, nothing: waiting }[state.waitsFor];
  changePanel((panel) => update(panel, ...parts(state, controls)));
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
export function undoButton({ canUndo }, { send, firstDie, setFirstDie }) {
  if (firstDie) return action("u", "", () => setFirstDie(0), "Take it back");
  return canUndo && action("u", "", () => send("undo"), "Take it back");
}

/** @type {(title: string, ...buttons: Child[]) => HTMLElement} */
const head = (title, ...buttons) => html("div", { class: "row head" }, html("h2", {}, title), ...buttons);

/**
 * @param {State} state
 * @param {Controls} controls
 */
function warning(state, controls) {
  const keep = action("k", "", () => controls.send("keep"), "Keep my move");
  return [
    head("That is costly"),
    html("p", { class: "warning" }, state.warning),
    html("div", { class: "row" }, undoButton(state, controls), keep),
  ];
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
function moves(state, controls) {
  const [{ heading, scene, options, notes }, { send }] = [state, controls];
  const buttons = options.map((option, index) =>
    action(MOVE_KEYS[index], "option", () => send("move", { action: option.action }), ...optionParts(heading, option)),
  );
  const title = heading.people.length > 1 ? `${heading.names[scene.toAct ?? 0]}, your move` : "Your move";
  const hint = button({ id: "hint", "aria-keyshortcuts": "h" }, () => send("hint"), keyCap("h"), "Hint");
  return [
    head(title, hint, undoButton(state, controls)),
    html("div", { class: options.length > 5 ? "options many" : "options", id: "moves" }, ...buttons),
    ...notes.map((note) => html("p", { class: "quiet" }, note)),
    ...idleJokers(state),
  ];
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
function thrower(state, controls) {
  const { firstDie, send, setFirstDie } = controls;
  const faces = [1, 2, 3, 4, 5, 6].map((face) => {
    const key = String(face);
    // The second die needs no check, so that two quick presses enter a double.
    const pick = (/** @type {MouseEvent} */ event) => {
      if (!firstDie && !isMeant(event, key)) return;
      if (state.diceDue > 1 && !firstDie) return setFirstDie(face);
      moved(key);
      send("throw", { faces: firstDie ? [firstDie, face] : [face] });
    };
    return button({ ...once(key, face === firstDie ? "primary" : ""), "aria-label": key }, pick, die(face));
  });
  const first = state.diceDue > 1 ? "What does the first die show?" : "What does it show?";
  return [
    head(state.scene.turn, undoButton(state, controls)),
    html("p", { role: "status" }, firstDie ? `The first shows ${firstDie}. And the second?` : first),
    html("div", { class: "row faces", id: "faces" }, ...faces),
    ...state.notes.map((note) => html("p", { class: "quiet" }, note)),
  ];
}

/**
 * @param {State} state
 * @param {Controls} controls
 */
function waiting(state, controls) {
  const [{ heading, scene, options, problem, after }, { send, paused, togglePause }] = [state, controls];
  const undo = undoButton(state, controls);
  if (problem && after === "step") {
    const retry = action("t", "", () => send("step"), "Try again");
    return [head("The game has stopped", retry, undo)];
  }
  const title = scene.phase === "over" ? "Making the review…" : scene.turn;
  // With an id of its own, each wait starts its clock anew.
  const slow = html("p", { id: `wait-${state.version}`, class: "quiet slow" }, SLOW);
  if (heading.people.length > 0) return [head(title, undo), slow];
  const pause = button({ id: "pause", "aria-keyshortcuts": "p" }, togglePause, keyCap("p"), paused ? "Play" : "Pause");
  const step = paused && button({ id: "step", "aria-keyshortcuts": "s" }, () => send("step"), keyCap("s"), "One move");
  return [html("div", { class: "row" }, pause, step, undo), html("h2", {}, title), optionList(heading, options)];
}
