// Shows the last few events on the table itself, so that nobody needs to read the log.

/** @import { LogEntry } from "twod/types.js" */
import { jokerSign } from "twod/art.js";
import { byId, fill, html } from "twod/dom.js";

const MOST_ENTRIES = 3;

/**
 * Whether an event is a bust, a bank or a joker. Those are worth a longer look than a plain roll or a pass.
 * @param {string | undefined} event
 */
export const isNotable = (event) => Boolean(event) && event !== "roll";

/**
 * The small picture that marks a notable event.
 * @param {string | undefined} event
 */
export function badge(event = "") {
  if (!isNotable(event)) return null;
  const word = { bust: "Bust", bank: "Bank" }[event];
  return word ? html("span", { class: `badge ${event}`, "aria-hidden": "true" }, word) : jokerSign(event);
}

/** @param {LogEntry[]} log */
export function drawNews(log) {
  const chosen = mostImportant(log);
  const inOrderOfPlay = log.filter((entry) => chosen.includes(entry));
  const items = inOrderOfPlay.map((entry) => {
    const isSpare = entry === chosen[MOST_ENTRIES - 1]; // A small screen has no room for it.
    const attributes = { class: isSpare && "spare", "data-event": entry.event };
    return html("li", attributes, badge(entry.event), html("span", {}, entry.text));
  });
  fill(byId("news"), ...items);
}

/**
 * The entries to show, the most important first. A notable event stays through the next roll, however fast the agents
 * play. The newest entry and the latest roll fill the room that is left.
 * @param {LogEntry[]} log
 */
function mostImportant(log) {
  const rolls = log.filter(({ event }) => event === "roll" || event === "bust");
  const rollBeforeLast = rolls.at(-2);
  const start = rollBeforeLast ? log.indexOf(rollBeforeLast) : 0;
  const newestFirst = log.slice(start).reverse();
  const notable = newestFirst.filter(({ event }) => isNotable(event));
  const candidates = new Set([notable[0], newestFirst[0], ...notable, rolls.at(-1)]);
  candidates.delete(undefined);
  return [...candidates].slice(0, MOST_ENTRIES);
}
