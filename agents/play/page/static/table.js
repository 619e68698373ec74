// The live table. The server holds the game and never moves by itself. This module draws each state that the server
// sends, and asks it for the next throw or agent's move at the chosen pace.

/** @import { ReviewData, TableState } from "twod/types.js" */
/** @import { Controls } from "twod/panel.js" */
import { drawAlerts, whyGone } from "twod/alerts.js";
import { drawBoard } from "twod/board.js";
import { Connection } from "twod/connection.js";
import { button, byId, capitalised, fill, html, update } from "twod/dom.js";
import { Entries } from "twod/entries.js";
import { drawLog, drawNews, isNotable, keepNewestInView } from "twod/news.js";
import { drawPanel, keyedButton } from "twod/panel.js";
import { guardNewQuestion, moveButton, setCooldowns } from "twod/presses.js";
import { makeRoomFor, showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { openSetup } from "twod/setup.js";

const PATIENCE_MS = 700; // After this long without an answer, the page says who is thinking.
const REVIEWED_GAME = `${location.href} reviewed game`; // The key under which a tab keeps that through a reload.
const tutorBox = /** @type {HTMLInputElement} */ (byId("tutor"));
const paceMenu = /** @type {HTMLSelectElement} */ (byId("pace")); // Its value is a beat, in milliseconds.
const server = new Connection(onServerChange);
const entries = new Entries({
  hasRealDice: () => Boolean(server.state?.form.realDice) && !server.isGone && !isReviewing(),
  isAnswering,
  isAgentsTurn: () => server.state?.scene.phase !== "over" && stepsByItself(),
  onChange: draw,
});

let firstDie = 0; // The face that was entered for the first of two real dice, or 0.
let shownPrompt = -1;
let stepTimer = 0;
let commandsUnderWay = 0;
let lastCommand = { kind: "", version: -1 }; // A person's last command, and the version that it was given in.
let slowCommand = ""; // The kind of the command that keeps the people waiting, if one does.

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
  window.addEventListener("keydown", (event) => entries.takeKey(event), { capture: true });
  byId("panel").addEventListener("click", (event) => entries.checkClick(event), { capture: true });
  keepNewestInView();
  server.poll();
}

function onServerChange() {
  const { state } = server;
  if (state && state.prompt !== shownPrompt) onNewPrompt(state);
  draw();
  entries.pressWaitingKeys();
}

/** @param {TableState} state */
function onNewPrompt(state) {
  const isOver = state.scene.phase === "over";
  shownPrompt = state.prompt;
  firstDie = 0;
  slowCommand = "";
  if (!isOver && isReviewing()) sessionStorage.removeItem(REVIEWED_GAME);
  setCooldowns(!state.form.realDice);
  if (state.waitsFor !== "step" || isOver) guardNewQuestion();

  if (!entries.hasWaitingKeys) return;
  const event = state.told ? state.log.at(-1)?.event : undefined;
  const agentPlayedJoker = state.after === "step" && state.heading.jokers.some(({ name }) => name === event);
  if (agentPlayedJoker) entries.dropWaitingKeys("A joker was played while you typed.");
  if (state.problem) entries.dropWaitingKeys("Something went wrong.");
}

/**
 * Sends a person's command. No step is asked for until it is answered, or the command would race the agents' next move.
 * @param {string} kind
 * @param {object} [details]
 */
async function send(kind, details) {
  clearTimeout(stepTimer);
  commandsUnderWay += 1;
  lastCommand = { kind, version: server.state?.version ?? -1 };
  await sendAndShowWaiting(kind, { tutor: tutorBox.checked, ...details });
  commandsUnderWay -= 1;
  entries.pressWaitingKeys();
  scheduleStep();
}

/** Whether the page has yet to show what came of a person's last command. A poll may bring that before the answer. */
function isAnswering() {
  const isShown = server.state?.after === lastCommand.kind && server.state.version > lastCommand.version;
  return commandsUnderWay > 0 && !isShown;
}

/**
 * Sends any command. If the answer is slow to come, the page says who is thinking.
 * @param {string} kind
 * @param {object} [details]
 */
async function sendAndShowWaiting(kind, details) {
  const timer = setTimeout(() => {
    slowCommand = kind;
    draw();
  }, PATIENCE_MS);
  await server.send(kind, details);
  clearTimeout(timer);
  if (slowCommand === kind) {
    slowCommand = "";
    draw();
  }
}

/**
 * Asks the server for a new game. Gives the reason if that is refused, and else "".
 * @param {object} game
 */
async function startGame(game) {
  await send("new", game);
  if (server.isGone) return whyGone(server);
  return capitalised(server.state?.problem ?? "");
}

/** @param {number} face */
function setFirstDie(face) {
  firstDie = face;
  draw();
}

/** Whether this tab has asked for the review of the present game. Until then, a finished game shows its result. */
function isReviewing() {
  return sessionStorage.getItem(REVIEWED_GAME) === String(server.state?.game);
}

/** @param {boolean} isWanted */
function setReviewing(isWanted) {
  sessionStorage.setItem(REVIEWED_GAME, isWanted ? String(server.state?.game) : "");
  draw();
  window.scrollTo(0, 0);
}

/** Whether the page is to ask for the next move without any press. */
function stepsByItself() {
  const { state } = server;
  if (server.isGone || state?.waitsFor !== "step") return false;
  const lastStepFailed = state.problem && state.after === "step";
  const isPaused = state.isPaused && state.scene.phase !== "over";
  return !lastStepFailed && !isPaused;
}

/** Asks for the next move that no person makes, once the last move has been on show for long enough. */
function scheduleStep() {
  clearTimeout(stepTimer);
  const { state } = server;
  if (!state || commandsUnderWay > 0 || slowCommand === "step" || !stepsByItself()) return;
  const isInAHurry = entries.hasWaitingKeys || state.scene.phase === "over";
  stepTimer = setTimeout(step, isInAHurry ? 0 : Number(paceMenu.value) * beatsOnShow(state));
}

/** Asks for one step. The game rests while a dialog is open, and closing the dialog schedules the step again. */
function step() {
  if (!document.querySelector("dialog[open]")) sendAndShowWaiting("step");
}

/**
 * For how many beats the last move is shown before the next is made.
 * @param {TableState} state
 */
function beatsOnShow({ told, log, options, after }) {
  const event = told ? log.at(-1)?.event : undefined;
  if (event === "bust") return 3;
  if (["move", "keep", "everyone_stays"].includes(after)) return 1 / 3; // People need no time to read their own move.
  if (isNotable(event)) return 2;
  return told || options.length > 0 ? 1 : 0;
}

/**
 * The words that say who keeps the people waiting, or "" if nobody does.
 * @param {TableState} state
 */
function whoIsThinking({ scene, hasTutor }) {
  if (server.isGone) return "";
  if (slowCommand === "step" && scene.toAct !== null) return `${scene.names[scene.toAct]} is thinking…`;
  const asksTutor = slowCommand === "hint" || (slowCommand === "move" && hasTutor && tutorBox.checked);
  if (asksTutor) return "The tutor is thinking…";
  return slowCommand === "everyone_stays" ? "An agent is thinking…" : "";
}

/** Brings the whole page up to date with the server's state. */
function draw() {
  const { state, isGone } = server;
  drawAlerts(server, () => send("save"));
  if (!state) return;

  byId("panel").inert = isGone && !state.review; // The page holds the whole review, which so needs no server.
  byId("games").inert = isGone;
  byId("saving").textContent = state.saving ?? state.saveFailure ?? "This game is not being saved.";
  tutorBox.parentElement?.toggleAttribute("hidden", !state.hasTutor);
  offerRules(state.heading);
  drawOtherGames(state);
  if (state.review && isReviewing()) {
    drawReview(state, state.review);
  } else {
    drawGame(state);
  }
  document.body.dataset.waitsFor = state.waitsFor;
  document.body.dataset.version = String(state.version);
  scheduleStep();
}

/**
 * @param {TableState} state
 * @param {ReviewData} review
 */
function drawReview(state, review) {
  const extraButtons = (/** @type {number} */ moveCount) => {
    const back = keyedButton("result", "v", () => setReviewing(false), "Result");
    if (server.isGone) return [back];
    const isAtTheEnd = moveCount >= review.scenes.length - 1;
    const play = isAtTheEnd
      ? moveButton("n", "primary", () => byId("open-setup").click(), "Play again")
      : moveButton("p", "primary", () => send("play_on", { moves: moveCount }), "Play on from here");
    const download = html("a", { class: "button", href: `review${location.search}` }, "Save review");
    return [back, download, play];
  };
  showReview(review, 0, `game ${state.game}`, extraButtons);
}

/**
 * Draws a game that is running, or the result of a game that is over.
 * @param {TableState} state
 */
function drawGame(state) {
  // The panel reuses the elements that it finds, and those of a review would keep their handlers.
  if (document.body.classList.contains("reviewing")) fill(byId("panel"));
  const thinking = whoIsThinking(state);
  /** @type {Controls} */
  const controls = {
    send,
    firstDie,
    setFirstDie,
    thinking,
    notice: entries.notice,
    isGone: server.isGone,
    awaitsReview: isReviewing(),
    openReview: () => setReviewing(true),
  };
  makeRoomFor(null);
  drawBoard(state.heading, state.scene, thinking || state.scene.turn);
  byId("turn").classList.toggle("thinking", thinking !== "");
  drawNews(state.log.slice(state.newsFrom));
  drawPanel(state, controls);
  entries.markRestingButtons();
  drawLog(state.log);
  byId("spoken").textContent = thinking || spokenQuestion(state);
}

/**
 * What a screen reader says when a person has to answer, or when the game is over.
 * @param {TableState} state
 */
function spokenQuestion({ warning, waitsFor, scene, options }) {
  if (warning) return warning;
  if (waitsFor === "step" && scene.phase !== "over") return "";
  const choices = options.map(({ words }, index) => `${index + 1}: ${words}.`);
  return `${scene.turn} ${choices.join(" ")}`;
}

/**
 * Draws a button that goes back to each other game at this table.
 * @param {TableState} state
 */
function drawOtherGames(state) {
  const buttons = state.games.map(({ players, progress }, index) => {
    if (index === state.game) return null;
    const open = () => send("open", { game: index });
    const game = `game ${index + 1}: ${players}`;
    if (progress !== "over") return button({}, open, `Back to ${game}, in ${progress.toLowerCase()}`);
    const openReview = () => {
      sessionStorage.setItem(REVIEWED_GAME, String(index));
      open();
    };
    return button({}, openReview, `Review ${game}`);
  });
  update(byId("games"), ...buttons);
}
