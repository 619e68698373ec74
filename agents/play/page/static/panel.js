// The panel of a live table, which offers what the people can do now.

/** @import { TableState } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { die, jokerSign } from "twod/art.js";
import { button, capitalised, changePanel, html, keyCap, quiet, update } from "twod/dom.js";
import { jokerOf, optionList, optionParts } from "twod/options.js";
import { isDeliberate, moveButton, moveButtonAttributes, startCooldown } from "twod/presses.js";

/**
 * @typedef {object} Controls What the panel's buttons can do, and the state that the page keeps for them.
 * @property {(kind: string, details?: object) => void} send Sends a command to the server.
 * @property {boolean} isPaused
 * @property {() => void} togglePause
 * @property {number} firstDie The face that was entered for the first of two real dice, or 0.
 * @property {(face: number) => void} setFirstDie
 */

const MOVE_KEYS = "123456789abcdefg";
const SLOW = "Still thinking. The first game after an install also compiles the agents, which can take half a minute.";
// For each value of `waitsFor`, the function that gives the panel's content.
const PANELS = { keep: warningPanel, move: movePanel, throw: throwPanel, step: waitingPanel, nothing: waitingPanel };

/**
 * @param {TableState} state
 * @param {Controls} controls
 */
export function drawPanel(state, controls) {
  const content = PANELS[state.waitsFor](state, controls);
  changePanel((panel) => update(panel, ...content));
}

/**
 * The button that takes back a half-entered throw or else the last entry. Nothing if neither is possible.
 * @param {TableState} state
 * @param {Controls} controls
 */
export function undoButton(state, controls) {
  if (controls.firstDie) return moveButton("u", "", () => controls.setFirstDie(0), "Take it back");
  if (state.canUndo) return moveButton("u", "", () => controls.send("undo"), "Take it back");
  return null;
}

/**
 * @param {string} title
 * @param {Child[]} buttons
 */
function titleRow(title, ...buttons) {
  return html("div", { class: "row head" }, html("h2", {}, title), ...buttons);
}

/**
 * A plain button that shows its key. It has no cooldown, so it may be pressed in quick succession.
 * @param {string} id
 * @param {string} key
 * @param {() => void} act
 * @param {string} label
 */
function keyedButton(id, key, act, label) {
  return button({ id, "aria-keyshortcuts": key }, act, keyCap(key), label);
}

/**
 * Shows the tutor's warning, and lets the person keep the move or take it back.
 * @param {TableState} state
 * @param {Controls} controls
 */
function warningPanel(state, controls) {
  const keep = moveButton("k", "", () => controls.send("keep"), "Keep my move");
  return [
    titleRow("That is costly"),
    html("p", { class: "warning" }, state.warning),
    html("div", { class: "row" }, undoButton(state, controls), keep),
  ];
}

/**
 * Offers a button for each legal move.
 * @param {TableState} state
 * @param {Controls} controls
 */
function movePanel(state, controls) {
  const { heading, scene, options, notes } = state;
  const buttons = options.map((option, index) => {
    const play = () => controls.send("move", { action: option.action });
    return moveButton(MOVE_KEYS[index], "option", play, ...optionParts(heading, option));
  });
  const title = heading.people.length > 1 ? `${heading.names[scene.toAct ?? 0]}, your move` : "Your move";
  const hint = keyedButton("hint", "h", () => controls.send("hint"), "Hint");
  return [
    titleRow(title, hint, undoButton(state, controls)),
    html("div", { class: options.length > 5 ? "options many" : "options", id: "moves" }, ...buttons),
    ...notes.map(quiet),
    ...idleJokers(state),
  ];
}

/**
 * A line for each joker that the person holds but cannot play in this window.
 * @param {TableState} state
 */
function idleJokers({ heading, scene, options }) {
  const counts = scene.jokers[scene.toAct ?? 0];
  const playable = options.map((option) => jokerOf(heading, option));
  const idle = heading.jokers.filter((joker, index) => counts[index] > 0 && !playable.includes(joker));
  return idle.map(({ name, effect }) =>
    html("p", { class: "quiet idle" }, jokerSign(name), `${capitalised(name)}, not now: ${effect}.`),
  );
}

/**
 * Asks what the real dice show, one die at a time.
 * @param {TableState} state
 * @param {Controls} controls
 */
function throwPanel(state, controls) {
  const faces = [1, 2, 3, 4, 5, 6].map((face) => faceButton(face, state.diceDue, controls));
  return [
    titleRow(state.scene.turn, undoButton(state, controls)),
    html("p", { role: "status" }, throwQuestion(state.diceDue, controls.firstDie)),
    html("div", { class: "row faces", id: "faces" }, ...faces),
    ...state.notes.map(quiet),
  ];
}

/**
 * @param {number} diceDue
 * @param {number} firstDie
 */
function throwQuestion(diceDue, firstDie) {
  if (firstDie) return `The first shows ${firstDie}. And the second?`;
  return diceDue > 1 ? "What does the first die show?" : "What does it show?";
}

/**
 * @param {number} face
 * @param {number} diceDue
 * @param {Controls} controls
 */
function faceButton(face, diceDue, { firstDie, send, setFirstDie }) {
  const key = String(face);
  const onPress = (/** @type {MouseEvent} */ event) => {
    // The second die is always accepted, so that two quick presses enter a double.
    if (!firstDie && !isDeliberate(event, key)) return;
    if (!firstDie && diceDue > 1) {
      setFirstDie(face);
      return;
    }
    startCooldown(key);
    send("throw", { faces: firstDie ? [firstDie, face] : [face] });
  };
  const attributes = moveButtonAttributes(key, face === firstDie ? "primary" : "");
  return button({ ...attributes, "aria-label": key }, onPress, die(face));
}

/**
 * Is shown while the computer throws, an agent decides, or the review is being made.
 * @param {TableState} state
 * @param {Controls} controls
 */
function waitingPanel(state, controls) {
  const { heading, scene, options, problem, after } = state;
  const undo = undoButton(state, controls);
  const step = () => controls.send("step");
  if (problem && after === "step") {
    return [titleRow("The game has stopped", moveButton("t", "", step, "Try again"), undo)];
  }
  const title = scene.phase === "over" ? "Making the review…" : scene.turn;
  if (heading.people.length > 0) {
    // The style sheet reveals this line after a delay. A new id makes it a new element, whose delay starts anew.
    const slow = html("p", { id: `wait-${state.version}`, class: "quiet slow" }, SLOW);
    return [titleRow(title, undo), slow];
  }
  const pause = keyedButton("pause", "p", controls.togglePause, controls.isPaused ? "Play" : "Pause");
  const oneMove = controls.isPaused && keyedButton("step", "s", step, "One move");
  return [html("div", { class: "row" }, pause, oneMove, undo), html("h2", {}, title), optionList(heading, options)];
}
