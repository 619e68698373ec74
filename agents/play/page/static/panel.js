// The panel of a live table, which offers what the people can do now.

/** @import { TableState } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { die, jokerSign } from "twod/art.js";
import { button, byId, changePanel, html, keyCap, quiet, update } from "twod/dom.js";
import { optionClass, optionList, optionListClass, optionParts } from "twod/options.js";
import { moveButton } from "twod/presses.js";
import { finalScores } from "twod/result.js";

/**
 * @typedef {object} Controls What the panel's buttons can do, and the state that the page keeps for them.
 * @property {(kind: string, details?: object) => void} send Sends a command to the server.
 * @property {number} firstDie The face that was entered for the first of two real dice, or 0.
 * @property {(face: number) => void} setFirstDie
 * @property {string} thinking The words that say who keeps the people waiting, or "".
 * @property {string} notice Why presses were dropped, or "".
 * @property {boolean} isGone Whether the server has gone.
 * @property {boolean} awaitsReview Whether the review was asked for before it was ready.
 * @property {() => void} openReview
 */

const MOVE_KEYS = "123456789abcdefg";
const SLOW = "The first game after an install also compiles the agents, which can take half a minute.";
// For each value of `waitsFor`, the function that gives the panel's content.
const PANELS = { keep: warningPanel, move: movePanel, throw: throwPanel, step: waitingPanel, nothing: resultPanel };

/**
 * @param {TableState} state
 * @param {Controls} controls
 */
export function drawPanel(state, controls) {
  const contentOf = state.scene.phase === "over" ? resultPanel : PANELS[state.waitsFor];
  const content = contentOf(state, controls);
  const notice = controls.notice !== "" && html("p", { id: "dropped", role: "alert" }, controls.notice);
  changePanel((panel) => update(panel, ...content, notice));
}

/**
 * The button that takes back a half-entered throw or else the last entry. Nothing if neither is possible.
 * @param {TableState} state
 * @param {Controls} controls
 */
function undoButton(state, controls) {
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
export function keyedButton(id, key, act, label) {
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
  const { heading, scene, options, notes, idleJokers, isSealed } = state;
  const buttons = options.map((option, index) => {
    const play = () => controls.send("move", { action: option.action });
    const className = optionClass(heading, option, options);
    const element = moveButton(MOVE_KEYS[index], className, play, ...optionParts(heading, option));
    // A new id makes a new button. One that was kept would show the last sealed answer by its focus.
    if (isSealed) element.id = `answer-${state.prompt}-${index}`;
    return element;
  });
  const title = heading.people.length > 1 ? `${heading.names[scene.toAct ?? 0]}, your move` : "Your move";
  const hint = keyedButton("hint", "h", () => controls.send("hint"), "Hint");
  return [
    titleRow(title, hint, undoButton(state, controls)),
    everyoneStaysButton(state, controls),
    html("div", { class: optionListClass(options), id: "moves", "data-sealed": isSealed }, ...buttons),
    ...notes.map(quiet),
    ...idleJokers.map(({ name, text }) => html("p", { class: "quiet idle" }, jokerSign(name), text)),
  ];
}

/**
 * The button that answers for all the people who have yet to stay or bank, if that is offered.
 * @param {TableState} state
 * @param {Controls} controls
 */
function everyoneStaysButton({ everyoneStays }, controls) {
  if (!everyoneStays) return null;
  const words = html("span", { class: "words" }, html("b", {}, "Everyone stays"), html("small", {}, everyoneStays));
  return moveButton("0", "option", () => controls.send("everyone_stays"), words);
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
    doubleButton(controls),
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
  const onPress = () => {
    if (!firstDie && diceDue > 1) {
      setFirstDie(face);
    } else {
      send("throw", { faces: firstDie ? [firstDie, face] : [face] });
    }
  };
  const className = face === firstDie ? "once primary" : "once";
  return button({ class: className, "aria-keyshortcuts": key, "aria-label": key }, onPress, die(face));
}

/**
 * The quick way to enter a double by hand, since a double click on a die counts once.
 * @param {Controls} controls
 */
function doubleButton({ firstDie, send }) {
  if (!firstDie) return null;
  const enterDouble = () => send("throw", { faces: [firstDie, firstDie] });
  const element = button({ class: "once" }, enterDouble, die(firstDie), die(firstDie), "A double");
  return html("div", { class: "row" }, element);
}

/**
 * Is shown while the computer throws or an agent decides.
 * @param {TableState} state
 * @param {Controls} controls
 */
function waitingPanel(state, controls) {
  const { heading, scene, options, problem, after, isPaused } = state;
  const undo = undoButton(state, controls);
  const step = () => controls.send("step");
  if (problem && after === "step") {
    return [titleRow("The game has stopped", moveButton("t", "", step, "Try again"), undo)];
  }
  const title = controls.thinking || scene.turn;
  // The style sheet reveals this line after a delay. A new id makes it a new element, whose delay starts anew.
  const slow = controls.thinking !== "" && html("p", { id: `wait-${state.version}`, class: "quiet slow" }, SLOW);
  if (heading.people.length > 0) return [titleRow(title, undo), slow];

  const togglePause = () => controls.send(isPaused ? "play" : "pause");
  const pause = keyedButton("pause", "p", togglePause, isPaused ? "Play" : "Pause");
  const oneMove = isPaused && keyedButton("step", "s", step, "One move");
  const buttons = html("div", { class: "row" }, pause, oneMove, undo);
  return [buttons, html("h2", {}, title), optionList(heading, options), slow];
}

/**
 * Shows every score of a finished game, until someone asks for another game or for the review.
 * @param {TableState} state
 * @param {Controls} controls
 */
function resultPanel(state, controls) {
  const { heading, scene, problem, after } = state;
  const { isGone, awaitsReview } = controls;
  const reviewFailed = Boolean(problem) && after === "step";
  const openReview = () => {
    if (reviewFailed) controls.send("step");
    controls.openReview();
  };
  const again = !isGone && moveButton("n", "primary", () => byId("open-setup").click(), "Play again");
  const review = moveButton("v", "", openReview, "Review");
  const undo = !isGone && undoButton(state, controls);
  return [
    html("h2", { class: "verdict" }, verdict(heading.people, scene.names, scene.standings)),
    html("div", { class: "row" }, again, review, undo),
    awaitsReview && !reviewFailed && html("p", { role: "status", class: "thinking" }, "Making the review…"),
    finalScores(scene),
  ];
}

/**
 * Says who has won. A person who is the only one at the table is spoken to.
 * @param {number[]} people
 * @param {string[]} names
 * @param {string[]} standings
 */
function verdict(people, names, standings) {
  const winners = names.filter((_, seat) => standings[seat] === "won");
  const isShared = winners.length > 1;
  if (people.length === 1 && standings[people[0]] === "won") return isShared ? "You share the win" : "You win!";
  const who = new Intl.ListFormat("en-GB").format(winners);
  return isShared ? `${who} share the win` : `${who} wins`;
}
