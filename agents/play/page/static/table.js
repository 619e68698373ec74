// The served table. The server holds the game. This shows it, and asks for the next move at the chosen pace.

/** @import { State } from "twod/types.js" */
import { drawBoard } from "twod/board.js";
import { Connection } from "twod/connection.js";
import { button, byId, capital, fill, html, update } from "twod/dom.js";
import { drawNews, isNotable } from "twod/news.js";
import { drawPanel, undoButton } from "twod/panel.js";
import { action } from "twod/presses.js";
import { makeRoomFor, showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { openSetup } from "twod/setup.js";

const GONE = "The table's server has gone.";
const tutor = /** @type {HTMLInputElement} */ (byId("tutor"));
const pace = /** @type {HTMLSelectElement} */ (byId("pace"));
const server = new Connection(() => {
  firstDie = 0;
  if (server.state?.after === "new") paused = false;
  show();
});
let [paused, firstDie, timer, unanswered] = [false, 0, 0, 0];

/**
 * The agents wait for the answer to a person's command, which would else race their next move.
 * @param {string} kind
 * @param {object} [given]
 */
async function send(kind, given) {
  clearTimeout(timer);
  unanswered += 1;
  await server.send(kind, { tutor: tutor.checked, ...given });
  unanswered -= 1;
  stepSoon();
}

/** Ask for the next move that no person makes, once the last one has been seen. */
function stepSoon() {
  clearTimeout(timer);
  const { state } = server;
  if (unanswered || state?.waitsFor !== "step" || (state.problem && state.after === "step")) return;
  if (paused && state.heading.people.length === 0 && state.scene.phase !== "over") return;
  const step = () => document.querySelector("dialog[open]") || server.send("step");
  timer = setTimeout(step, Number(pace.value) * beats(state));
}

/** @param {State} state How long its last move stays alone on the table, in units of the pace. */
function beats({ told, log, options, after }) {
  const event = told ? log.at(-1)?.event : undefined;
  if (event === "bust") return 3;
  if (["move", "keep"].includes(after)) return 1 / 3;
  if (isNotable(event)) return 2;
  return told || options.length > 0 ? 1 : 0;
}

function show() {
  const { state, isGone } = server;
  byId("panel").inert = isGone;
  if (isGone) {
    const [advice, command] = state?.command
      ? ["Go on with this game by:", state.command]
      : ["This game was not saved. Start a new one by:", "twod play --browser"];
    fill(byId("problem"), `${GONE} ${advice} `, html("code", {}, command));
  }
  if (!state || isGone) return;
  const { heading, scene, review, problem } = state;
  const controls = { send, paused, togglePause, firstDie, setFirstDie };
  byId("problem").textContent = problem && !document.querySelector("#setup[open]") ? capital(problem) : "";
  byId("saving").textContent = state.saving ?? "This game is not being saved.";
  tutor.parentElement?.toggleAttribute("hidden", !state.hasTutor);
  offerRules(heading);
  drawGames(state);
  if (review) {
    showReview(review, review.steps.length - 1, `game ${state.game}`, (moves) => [
      moves < review.scenes.length - 1
        ? action("p", "primary", () => send("play_on", { moves }), "Play on from here")
        : action("n", "primary", () => byId("open-setup").click(), "Play again"),
      html("a", { class: "button", href: `review${location.search}` }, "Save review"),
      undoButton(state, controls),
    ]);
  } else {
    if (document.body.classList.contains("reviewing")) fill(byId("panel"));
    makeRoomFor(null);
    drawBoard(heading, scene);
    drawNews(state.log);
    drawPanel(state, controls);
    drawLog(state.log.map(({ text }) => text));
    const choices = state.options.map(({ words }, index) => `${index + 1}: ${words}.`).join(" ");
    byId("spoken").textContent = state.warning ?? (state.waitsFor === "step" ? "" : `${scene.turn} ${choices}`);
  }
  document.body.dataset.waitsFor = state.waitsFor;
  document.body.dataset.version = String(state.version);
  stepSoon();
}

function togglePause() {
  paused = !paused;
  show();
}

/** @param {number} face */
function setFirstDie(face) {
  firstDie = face;
  show();
}

/** @param {State} state */
function drawGames({ games, game }) {
  const others = games.map((stand, index) => {
    const words = stand === "over" ? `Review game ${index + 1}` : `Back to game ${index + 1}: ${stand.toLowerCase()}`;
    return index !== game && button({}, () => send("open", { game: index }), words);
  });
  update(byId("games"), ...others);
}

/**
 * Only what is new is added, so that a screen reader says only that.
 * @param {string[]} entries
 */
function drawLog(entries) {
  const log = byId("log");
  const isLonger = [...log.children].every((entry, index) => entry.textContent === entries[index]);
  if (!isLonger) fill(log);
  log.append(...entries.slice(log.children.length).map((entry) => html("p", {}, entry)));
  log.scrollTop = log.scrollHeight;
}

/** @param {object} game */
async function startGame(game) {
  await send("new", game);
  return server.isGone ? GONE : capital(server.state?.problem ?? "");
}

export function joinTable() {
  for (const element of document.querySelectorAll(".served")) element.removeAttribute("hidden");
  tutor.checked = localStorage.getItem("tutor") !== "false";
  pace.value = localStorage.getItem("pace") ?? pace.value;
  tutor.onchange = () => localStorage.setItem("tutor", String(tutor.checked));
  pace.onchange = () => {
    localStorage.setItem("pace", pace.value);
    stepSoon();
  };
  byId("open-setup").onclick = () => server.state && openSetup(server.state.form, startGame);
  for (const each of document.querySelectorAll("dialog")) each.onclose = stepSoon;
  server.poll();
}
