// The table under a review that splits each seat's result into luck and skill.

/** @import { Total } from "twod/types.js" */
import { byId, fill, html, percent, quiet, signedPercent } from "twod/dom.js";

const COLUMNS = ["Seat", "Start", "Luck", "Skill", "End", "Own moves"];
const EXPLANATION =
  "All are chances of winning: start + luck + skill = end. Luck is how the throws moved the chances, " +
  "and skill is how the moves did, those of rivals too. The last column compares a seat's own moves with the " +
  "best ones.";

/**
 * @param {string[]} names
 * @param {Total[]} totals
 */
export function drawTotals(names, totals) {
  const header = html("tr", {}, ...COLUMNS.map((title) => html("th", { scope: "col" }, title)));
  const rows = totals.map(({ start, luck, skill, end, cost }, seat) => {
    const name = html("th", { scope: "row", class: `seat-${seat}` }, names[seat]);
    const figures = [percent(start), signedPercent(luck), signedPercent(skill), percent(end), signedPercent(-cost)];
    return html("tr", {}, name, ...figures.map((text) => html("td", {}, text)));
  });
  const table = html("table", {}, html("thead", {}, header), html("tbody", {}, ...rows));
  fill(byId("totals"), html("h2", {}, "Luck and skill"), table, quiet(EXPLANATION));
}
