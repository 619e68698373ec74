// What has just happened, on the table itself.

/** @import { Entry } from "twod/types.js" */
import { sign } from "twod/art.js";
import { byId, fill, html } from "twod/dom.js";

/** @param {string | undefined} event A bust, a bank and a joker are worth a longer look. */
export const isNotable = (event) => Boolean(event) && event !== "roll";

/** @param {string | undefined} event */
export function badge(event = "") {
  if (!isNotable(event)) return null;
  const word = { bust: "Bust", bank: "Bank" }[event];
  return word ? html("span", { class: `badge ${event}`, "aria-hidden": "true" }, word) : sign(event);
}

/**
 * A notable event stays through the next roll, however fast the agents play. The latest roll and the newest line
 * fill the room that is left.
 * @param {Entry[]} log
 */
export function drawNews(log) {
  const rolls = log.flatMap(({ event }, at) => (event === "roll" || event === "bust" ? [at] : []));
  const recent = log.slice(rolls.at(-2) ?? 0).reverse();
  const notable = recent.filter(({ event }) => isNotable(event));
  const wanted = [notable[0], recent[0], ...notable, log[rolls.at(-1) ?? -1]];
  const shown = [...new Set(wanted)].filter(Boolean).slice(0, 3);
  const items = log
    .filter((entry) => shown.includes(entry))
    .map((entry) =>
      html(
        "li",
        { class: entry === shown[2] && "spare", "data-event": entry.event },
        badge(entry.event),
        html("span", {}, entry.text),
      ),
    );
  fill(byId("news"), ...items);
}
