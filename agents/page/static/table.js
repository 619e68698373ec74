// The served table. The server holds the game. This shows it, and asks for the next move at the chosen pace.

/** @import { State } from "twod/types.js" */
import { drawBoard } from "twod/board.js";
import { byId, capital, fill, html } from "twod/dom.js";
import { action, drawPanel } from "twod/panel.js";
import { makeRoomFor, showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { openSetup } from "twod/setup.js";

const POLL = 500; // milliseconds
const GONE =
  "The table's server has gone. Start it again with twod play --browser, and open the address that it prints.";
const tutor = /** @type {HTMLInputElement} */ (byId("tutor"));
const pace = /** @type {HTMLSelectElement} */ (byId("pace"));

/** @type {State | undefined} */
let state;
let [paused, gone, timer] = [false, false, 0];

/** @param {number} milliseconds */
const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * @param {string} route
 * @param {object} [command]
 */
async function ask(route, command) {
  try {
    const url = `${route}${location.search}&seen=${state?.version}`;
    const answer = await fetch(url, command && { method: "POST", body: JSON.stringify(command) });
    if (!answer.ok) throw new Error(answer.statusText);
    /** @type {State | undefined} */
    const next = answer.status === 204 ? state : await answer.json();
    if (next && (gone || next.version > (state?.version ?? -1))) show(next);
  } catch {
    gone = true;
    byId("problem").textContent = GONE;
    byId("panel").inert = true;
  }
}

/**
 * @param {string} kind
 * @param {object} [given]
 */
function send(kind, given) {
  return ask("command", { do: kind, version: state?.version, tutor: tutor.checked, ...given });
}

/** Ask for the next move that no person makes, once the last one has been seen. */
function stepSoon() {
  clearTimeout(timer);
  if (state?.waitsFor !== "step" || (state.problem && state.after === "step")) return;
  const watching = state.heading.people.length === 0;
  const isOver = state.scene.phase === "over";
  if (watching && paused && !isOver) return;
  const toSee = !isOver && (state.told || state.options.length > 0);
  const step = () => document.querySelector("dialog[open]") || send("step");
  timer = setTimeout(step, toSee ? Number(pace.value) / (state.after === "move" ? 3 : 1) : 0);
}

/** @param {State} next */
function show(next) {
  [state, gone] = [next, false];
  const { heading, scene, review, problem } = next;
  byId("panel").inert = false;
  byId("problem").textContent = problem && !document.querySelector("#setup[open]") ? capital(problem) : "";
  byId("saving").textContent = next.saving ?? "";
  offerRules(heading);
  if (review) {
    const download = html("a", { class: "button", href: `review${location.search}` }, "Save review");
    const playOn = (/** @type {number} */ moves) =>
      moves < review.scenes.length - 1
        ? action("p", "primary", () => send("play_on", { moves }), "Play on from here")
        : action("n", "primary", () => byId("open-setup").click(), "Play again");
    showReview(review, review.steps.length - 1, (moves) => html("div", { class: "row" }, playOn(moves), download));
  } else {
    makeRoomFor(null);
    drawBoard(heading, scene);
    drawPanel(next, { send, paused, togglePause });
    drawLog(next.log.map((lines) => lines.join(" ")));
    const choices = next.options.map(({ words }, index) => `${index + 1}: ${words}.`).join(" ");
    byId("spoken").textContent = next.warning ?? (next.waitsFor === "step" ? "" : `${scene.turn} ${choices}`);
  }
  document.body.dataset.waitsFor = next.waitsFor;
  document.body.dataset.version = String(next.version);
  stepSoon();
}

function togglePause() {
  paused = !paused;
  if (state) show(state);
}

/**
 * Only what is new is added, so that a screen reader says only that.
 * @param {string[]} entries
 */
function drawLog(entries) {
  const log = byId("log");
  const isLonger = [...log.children].every((entry, index) => entry.textContent === entries[index]);
  if (!isLonger) fill(log);
  const fresh = entries.slice(log.children.length);
  log.append(...fresh.map((entry) => html("p", {}, entry)));
  if (fresh.length) log.scrollTop = log.scrollHeight;
}

/**
 * A move of an agent's may come between the click and the command, which then does nothing. So it is sent until it
 * has been answered.
 * @param {object} game
 */
async function startGame(game) {
  const before = state?.version;
  const isAnswered = () => state?.after === "new" && state.version !== before;
  while (!gone && !isAnswered()) await send("new", game).then(() => isAnswered() || wait(POLL));
  return gone ? GONE : capital(state?.problem ?? "");
}

export async function joinTable() {
  for (const element of document.querySelectorAll(".served")) element.removeAttribute("hidden");
  tutor.checked = localStorage.getItem("tutor") !== "false";
  pace.value = localStorage.getItem("pace") ?? pace.value;
  tutor.onchange = () => localStorage.setItem("tutor", String(tutor.checked));
  pace.onchange = () => {
    localStorage.setItem("pace", pace.value);
    stepSoon();
  };
  byId("open-setup").onclick = () => state && openSetup(state.form, startGame);
  for (const each of document.querySelectorAll("dialog")) each.onclose = stepSoon;
  // Polling finds another tab's moves, a slow agent's answer, and that the server has gone.
  for (;;) {
    await ask("state");
    await wait(gone ? 10 * POLL : POLL);
  }
}
