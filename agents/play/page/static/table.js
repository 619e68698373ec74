// The live table. The server holds the game and never moves by itself. This module draws each state that the server
// sends, and asks it for the next throw or agent's move at the chosen pace.

/** @import { ReviewData, TableState } from "twod/types.js" */
/** @import { Controls } from "twod/panel.js" */
import { drawBoard } from "twod/board.js";
import { Connection } from "twod/connection.js";
import { button, byId, capitalised, fill, html, update } from "twod/dom.js";
import { drawNews, isNotable } from "twod/news.js";
import { drawPanel, undoButton } from "twod/panel.js";
import { moveButton } from "twod/presses.js";
import { makeRoomFor, showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { openSetup } from "twod/setup.js";

const GONE = "The table's server has gone.";
const tutorBox = /** @type {HTMLInputElement} */ (byId("tutor"));
const paceMenu = /** @type {HTMLSelectElement} */ (byId("pace")); // Its value is a beat, in milliseconds.
const server = new Connection(onServerChange);

let isPaused = false;
let firstDie = 0; // The face that was entered for the first of two real dice, or 0.
let stepTimer = 0;
let commandsUnderWay = 0;

/** Shows the controls of a live table, restores the person's preferences, and starts to follow the server. */
export function joinTable() {
  for (const element of document.querySelectorAll(".served")) element.removeAttribute("hidden");
  tutorBox.checked = localStorage.getItem("tutor") !== "false";
  paceMenu.value = localStorage.getItem("pace") ?? paceMenu.value;
  tutorBox.onchange = () => localStorage.setItem("tutor", String(tutorBox.checked));
  paceMenu.onchange = () => {
    localStorage.setItem("pace", paceMenu.value);
    scheduleStep();
  };
  byId("open-setup").onclick = () => {
    if (server.state) openSetup(server.state.form, startGame);
  };
  for (const dialog of document.querySelectorAll("dialog")) dialog.onclose = scheduleStep;
  server.poll();
}

function onServerChange() {
  firstDie = 0;
  if (server.state?.after === "new") isPaused = false;
  draw();
}

/**
 * Sends a person's command. No step is asked for until it is answered, or the command would race the agents' next move.
 * @param {string} kind
 * @param {object} [details]
 */
async function send(kind, details) {
  clearTimeout(stepTimer);
  commandsUnderWay += 1;
  await server.send(kind, { tutor: tutorBox.checked, ...details });
  commandsUnderWay -= 1;
  scheduleStep();
}

/**
 * Asks the server for a new game. Gives the reason if that is refused, and else "".
 * @param {object} game
 */
async function startGame(game) {
  await send("new", game);
  if (server.isGone) return GONE;
  return capitalised(server.state?.problem ?? "");
}

function togglePause() {
  isPaused = !isPaused;
  draw();
}

/** @param {number} face */
function setFirstDie(face) {
  firstDie = face;
  draw();
}

/** Asks for the next move that no person makes, once the last move has been on show for long enough. */
function scheduleStep() {
  clearTimeout(stepTimer);
  const { state } = server;
  if (commandsUnderWay > 0 || state?.waitsFor !== "step") return;
  const lastStepFailed = state.problem && state.after === "step";
  const isWatchedGame = state.heading.people.length === 0 && state.scene.phase !== "over";
  if (lastStepFailed || (isPaused && isWatchedGame)) return;
  stepTimer = setTimeout(step, Number(paceMenu.value) * beatsOnShow(state));
}

/** Asks for one step. The game rests while a dialog is open, and closing the dialog schedules the step again. */
function step() {
  if (!document.querySelector("dialog[open]")) server.send("step");
}

/**
 * For how many beats the last move is shown before the next is made.
 * @param {TableState} state
 */
function beatsOnShow({ told, log, options, after }) {
  const event = told ? log.at(-1)?.event : undefined;
  if (event === "bust") return 3;
  if (after === "move" || after === "keep") return 1 / 3; // People need no time to read their own move.
  if (isNotable(event)) return 2;
  return told || options.length > 0 ? 1 : 0;
}

/** Brings the whole page up to date with the server's state. */
function draw() {
  const { state, isGone } = server;
  byId("panel").inert = isGone;
  if (isGone) {
    drawServerGone(state?.command);
    return;
  }
  if (!state) return;

  const isInSetup = document.querySelector("#setup[open]"); // That dialog shows a problem by itself.
  byId("problem").textContent = state.problem && !isInSetup ? capitalised(state.problem) : "";
  byId("saving").textContent = state.saving ?? "This game is not being saved.";
  tutorBox.parentElement?.toggleAttribute("hidden", !state.hasTutor);
  offerRules(state.heading);
  drawOtherGames(state);
  const controls = { send, isPaused, togglePause, firstDie, setFirstDie };
  if (state.review) {
    drawFinishedGame(state, state.review, controls);
  } else {
    drawRunningGame(state, controls);
  }
  document.body.dataset.waitsFor = state.waitsFor;
  document.body.dataset.version = String(state.version);
  scheduleStep();
}

/** @param {string | undefined} resumeCommand The shell command that opens the game again, if it was saved. */
function drawServerGone(resumeCommand) {
  const advice = resumeCommand ? "Go on with this game by:" : "This game was not saved. Start a new one by:";
  fill(byId("problem"), `${GONE} ${advice} `, html("code", {}, resumeCommand ?? "twod play --browser"));
}

/**
 * @param {TableState} state
 * @param {ReviewData} review
 * @param {Controls} controls
 */
function drawFinishedGame(state, review, controls) {
  const extraButtons = (/** @type {number} */ moveCount) => {
    const isAtTheEnd = moveCount >= review.scenes.length - 1;
    const play = isAtTheEnd
      ? moveButton("n", "primary", () => byId("open-setup").click(), "Play again")
      : moveButton("p", "primary", () => send("play_on", { moves: moveCount }), "Play on from here");
    const download = html("a", { class: "button", href: `review${location.search}` }, "Save review");
    return [play, download, undoButton(state, controls)];
  };
  showReview(review, review.steps.length - 1, `game ${state.game}`, extraButtons);
}

/**
 * @param {TableState} state
 * @param {Controls} controls
 */
function drawRunningGame(state, controls) {
  // The panel reuses the elements that it finds, and those of a review would keep their handlers.
  if (document.body.classList.contains("reviewing")) fill(byId("panel"));
  makeRoomFor(null);
  drawBoard(state.heading, state.scene);
  drawNews(state.log);
  drawPanel(state, controls);
  drawLog(state.log.map(({ text }) => text));
  byId("spoken").textContent = spokenQuestion(state);
}

/**
 * What a screen reader says when a person has to answer.
 * @param {TableState} state
 */
function spokenQuestion({ warning, waitsFor, scene, options }) {
  if (warning) return warning;
  if (waitsFor === "step") return "";
  const choices = options.map(({ words }, index) => `${index + 1}: ${words}.`);
  return `${scene.turn} ${choices.join(" ")}`;
}

/**
 * Draws a button that goes back to each other game at this table.
 * @param {TableState} state
 */
function drawOtherGames(state) {
  const buttons = state.games.map((progress, index) => {
    if (index === state.game) return null;
    const number = index + 1;
    const label = progress === "over" ? `Review game ${number}` : `Back to game ${number}: ${progress.toLowerCase()}`;
    return button({}, () => send("open", { game: index }), label);
  });
  update(byId("games"), ...buttons);
}

/**
 * Adds only the new entries to the log, so that a screen reader says only those.
 * @param {string[]} entries
 */
function drawLog(entries) {
  const log = byId("log");
  const continuesShownLog = [...log.children].every((shown, index) => shown.textContent === entries[index]);
  if (!continuesShownLog) log.replaceChildren();
  const newEntries = entries.slice(log.children.length);
  log.append(...newEntries.map((entry) => html("p", {}, entry)));
  log.scrollTop = log.scrollHeight;
}
