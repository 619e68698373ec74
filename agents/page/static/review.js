// A game to step through, with its mistakes marked. A saved file and the served table both use this.

/** @import { Review, Step, Total } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { drawBoard } from "twod/board.js";
import { button, byId, capital, fill, fillPanel, html, percent, points } from "twod/dom.js";
import { drawGraph } from "twod/graph.js";
import { optionList } from "twod/options.js";

/** @param {Step} step */
const markOf = ({ mark, cost = 0 }) =>
  mark && html("span", { class: `tag ${mark}` }, `${capital(mark)} ${points(-cost)}`);

/**
 * Show the review's parts of the page, or the table's.
 * @param {Review | null} review
 */
export function makeRoomFor(review) {
  byId("chances").hidden = byId("totals").hidden = !review?.judge;
  byId("steps").hidden = !review;
  byId("log").hidden = byId("primer").hidden = Boolean(review);
  byId("history-title").textContent = review ? "The moves" : "The game so far";
}

/**
 * @param {Review} review
 * @param {number} first The step to show first.
 * @param {(moves: number) => Child} [extras] More buttons, for the position after so many moves.
 */
export function showReview(review, first, extras) {
  const { heading, scenes, steps, shares, totals } = review;
  const last = steps.length - 1;
  const mistakes = steps.flatMap((step, index) => (step.mark ? [index] : []));
  const moveCursor = shares && drawGraph(review, shares, go);
  const rows = steps.map((step, index) =>
    button({ tabindex: -1 }, () => go(index), html("span", {}, step.lines.join(" ")), markOf(step)),
  );
  const slider = html("input", { id: "slider", type: "range", max: last, "aria-label": "Move" });
  slider.oninput = () => go(slider.valueAsNumber);
  let at = 0;

  /** @type {(id: string, key: string, name: string, text: string, to: () => number | undefined) => [HTMLElement, typeof to]} */
  const jump = (id, key, name, text, to) => [
    button({ id, "aria-keyshortcuts": key, "aria-label": name, title: name }, () => go(to()), text),
    to,
  ];
  const jumps = [
    jump("first", "Home", "First move", "«", () => 0),
    jump("back", "ArrowLeft", "Previous move", "‹", () => Math.max(at - 1, 0)),
    jump("forward", "ArrowRight", "Next move", "›", () => Math.min(at + 1, last)),
    jump("last", "End", "Last move", "»", () => last),
    jump("previous-mistake", "[", "Previous mistake", "‹ Mistake", () => mistakes.findLast((index) => index < at)),
    jump("next-mistake", "]", "Next mistake", "Mistake ›", () => mistakes.find((index) => index > at)),
  ].slice(0, shares ? undefined : 4);
  const detail = html("div", { class: "stack" });

  /** @param {number | undefined} index */
  function go(index) {
    at = Math.min(Math.max(index ?? at, 0), last);
    const [step, row, list] = [steps[at], rows[at], byId("steps")];
    drawBoard(heading, scenes[step.scene], shares?.[step.scene]);
    moveCursor?.(at);
    slider.valueAsNumber = at;
    for (const [element, to] of jumps) element.ariaDisabled = String((to() ?? at) === at);
    for (const each of rows) [each.ariaCurrent, each.tabIndex] = each === row ? ["true", 0] : [null, -1];
    list.scrollTop = row.offsetTop - list.clientHeight / 2;
    const luck = step.luck?.map((change, seat) => `${heading.names[seat]} ${points(change)}`).join(", ");
    fill(
      detail,
      html("p", { id: "told" }, step.lines.join(" "), markOf(step)),
      optionList(heading, step.options ?? []),
      luck && html("p", { class: "quiet" }, `Luck of this throw, in points of chance: ${luck}.`),
      ...(step.takenBack ?? []).map((words) => html("p", { class: "quiet" }, `Taken back here: ${words}.`)),
      extras?.(step.scene),
    );
    byId("spoken").textContent = byId("told").textContent;
  }

  makeRoomFor(review);
  if (totals) drawTotals(heading.names, totals);
  fill(byId("steps"), ...rows.map((row, index) => html("li", { class: `seat-${steps[index].seat ?? "none"}` }, row)));
  fillPanel(
    html("h2", {}, "Review"),
    html("div", { class: "row jumps" }, ...jumps.map(([element]) => element)),
    slider,
    detail,
    ...review.notes.map((note) => html("p", { class: "quiet" }, note)),
  );
  go(first);
}

/**
 * @param {string[]} names
 * @param {Total[]} totals
 */
function drawTotals(names, totals) {
  const heads = ["Seat", "Start", "Luck", "Skill", "End", "Own moves"].map((name) =>
    html("th", { scope: "col" }, name),
  );
  const rows = totals.map(({ start, luck, skill, end, cost }, seat) =>
    html(
      "tr",
      {},
      html("th", { scope: "row", class: `seat-${seat}` }, names[seat]),
      ...[percent(start), points(luck), points(skill), percent(end), points(-cost)].map((text) => html("td", {}, text)),
    ),
  );
  fill(
    byId("totals"),
    html("h2", {}, "Luck and skill"),
    html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows)),
    html(
      "p",
      { class: "quiet" },
      "In points of the chance of winning: start + luck + skill = end. Luck is what the dice did. Skill is the rest, " +
        "so it holds rivals' mistakes and the judge's own errors too. The last column compares a seat's own moves " +
        "with the judge's.",
    ),
  );
}
