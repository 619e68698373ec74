// The alert at the top of a live table: a server that has gone, a command that failed, or a save that failed.

/** @import { TableState } from "twod/types.js" */
/** @import { Connection } from "twod/connection.js" */
/** @import { Child } from "twod/dom.js" */
import { button, byId, capitalised, html, update } from "twod/dom.js";

const GONE = "The table's server has gone.";
const RESTARTED = "The table's server was started again. Open the new address that it printed in the terminal.";

/**
 * The sentence that says why the server no longer answers this page.
 * @param {Connection} server
 */
export const whyGone = (server) => (server.isRestarted ? RESTARTED : GONE);

/**
 * @param {Connection} server
 * @param {() => void} saveAgain
 */
export function drawAlerts(server, saveAgain) {
  const { state } = server;
  const alerts = server.isGone ? goneAlerts(server) : tableAlerts(state, saveAgain);
  const shown = byId("problem");
  // A screen reader would read an alert out again whenever it is drawn.
  if (html("div", {}, ...alerts).textContent !== shown.textContent) update(shown, ...alerts);
}

/**
 * @param {TableState | undefined} state
 * @param {() => void} saveAgain
 * @returns {Child[]}
 */
function tableAlerts(state, saveAgain) {
  if (!state) return [];
  const { problem, after, saveFailure } = state;
  const alerts = [];
  if (problem && after !== "new") alerts.push(html("p", {}, capitalised(problem))); // A dialog refuses a new game.
  if (saveFailure) alerts.push(html("p", {}, `${saveFailure} `, button({}, saveAgain, "Save again")));
  return alerts;
}

/**
 * @param {Connection} server
 * @returns {Child[]}
 */
function goneAlerts(server) {
  if (server.isRestarted) return [html("p", {}, RESTARTED)];
  const { command, saveFailure } = server.state ?? {};
  const advice = command ? "Go on from the saved game by: " : "Start a new game by: ";
  const isUnsaved = !command && !saveFailure;
  return [
    html("p", {}, GONE, isUnsaved && " This game was not being saved.", saveFailure && ` ${saveFailure}`),
    html("p", {}, advice, html("code", {}, command ?? "twod play --browser"), " Then open the new address."),
  ];
}
