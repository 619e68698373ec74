// A game to step through, with its mistakes marked. A saved file and the served table both use this.

/** @import { Review, Step, Total } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { drawBoard } from "twod/board.js";
import { button, byId, capital, changePanel, fill, html, percent, points, update } from "twod/dom.js";
import { drawGraph } from "twod/graph.js";
import { badge } from "twod/news.js";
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
  byId("log").hidden = byId("news").hidden = byId("primer").hidden = Boolean(review);
  byId("history-title").textContent = review ? "The moves" : "The game so far";
  document.body.classList.toggle("reviewing", Boolean(review));
}

/**
 * The place in a review, kept through a reload. A notebook's frame has no storage, and so keeps none.
 * @param {string} key
 * @param {[step: number, seat: number]} [place]
 * @returns {[step: number, seat: number] | null}
 */
function kept(key, place) {
  try {
    if (place) sessionStorage.setItem(key, JSON.stringify(place));
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/**
 * @param {Review} review
 * @param {number} first The step to show first, if no person made a mistake.
 * @param {string} name Tells this review from others on the same page.
 * @param {(moves: number) => Child[]} [extras] More buttons, for the position after so many moves.
 */
export function showReview(review, first, name, extras) {
  const { heading, scenes, steps, shares, totals } = review;
  const last = steps.length - 1;
  const key = `${location.href} ${name} ${last}`;
  /** @type {(fits: (step: Step) => boolean | undefined) => number[]} */
  const mistakesWhere = (fits) => steps.flatMap((step, index) => (step.mark && fits(step) ? [index] : []));
  /** @type {(seat: number) => number[]} */
  const mistakesOf = (seat) => mistakesWhere((step) => seat === -1 || step.seat === seat);
  /** @type {(indices: number[]) => number | undefined} */
  const costliest = (indices) => indices.toSorted((a, b) => (steps[b].cost ?? 0) - (steps[a].cost ?? 0))[0];
  const lead = costliest(mistakesWhere((step) => step.isOwn));
  const whose = html(
    "select",
    { id: "whose", "aria-label": "Whose mistakes" },
    ...["Everyone", ...heading.names].map((name, index) => {
      const count = mistakesOf(index - 1).length;
      return html("option", { value: index - 1 }, `${name}: ${count} ${count === 1 ? "mistake" : "mistakes"}`);
    }),
  );
  const mistakes = () => mistakesOf(Number(whose.value));
  whose.onchange = () => go(costliest(mistakes()));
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
    jump("previous-mistake", "[", "Previous mistake", "‹ Mistake", () => mistakes().findLast((index) => index < at)),
    jump("next-mistake", "]", "Next mistake", "Mistake ›", () => mistakes().find((index) => index > at)),
  ];
  const buttons = jumps.map(([element]) => element);
  const more = html("div", { class: "row" });
  const detail = html("div", { id: "detail", class: "stack", tabindex: 0, role: "group", "aria-label": "This move" });

  /** @param {number | undefined} index */
  function go(index) {
    at = Math.min(Math.max(index ?? at, 0), last);
    const [step, row, list] = [steps[at], rows[at], byId("steps")];
    drawBoard(heading, scenes[step.scene], shares?.[step.scene]);
    moveCursor?.(at, Number(whose.value));
    kept(key, [at, Number(whose.value)]);
    slider.valueAsNumber = at;
    for (const [element, to] of jumps) element.ariaDisabled = String((to() ?? at) === at);
    for (const each of rows) [each.ariaCurrent, each.tabIndex] = each === row ? ["true", 0] : [null, -1];
    list.scrollTop = row.offsetTop - list.clientHeight / 2;
    const luck = step.luck?.map((change, seat) => `${scenes[step.scene].names[seat]} ${points(change)}`).join(", ");
    fill(
      detail,
      at === lead &&
        html("h3", {}, heading.people.length > 1 ? "The costliest mistake of a person" : "Your costliest mistake"),
      html("p", { id: "told" }, badge(step.event), step.lines.join(" "), markOf(step)),
      optionList(heading, step.options ?? []),
      luck && html("p", { class: "quiet" }, `Luck of this throw, in points of chance: ${luck}.`),
      ...(step.takenBack ?? []).map((words) => html("p", { class: "quiet" }, `Taken back here: ${words}.`)),
      ...review.notes.map((note) => html("p", { class: "quiet" }, note)),
    );
    update(more, ...(extras?.(step.scene) ?? []));
    byId("spoken").textContent = byId("told").textContent;
  }

  makeRoomFor(review);
  if (totals) drawTotals(heading.names, totals);
  fill(byId("steps"), ...rows.map((row, index) => html("li", { class: `seat-${steps[index].seat ?? "none"}` }, row)));
  changePanel((panel) =>
    fill(
      panel,
      html("h2", {}, scenes.at(-1)?.phase === "over" ? scenes.at(-1)?.turn : "Review"),
      html("div", { class: "row jumps" }, buttons[0], buttons[1], slider, buttons[2], buttons[3]),
      shares && html("div", { class: "row jumps" }, buttons[4], whose, buttons[5]),
      extras && more,
      detail,
    ),
  );
  const [step, seat] = kept(key) ?? (lead === undefined ? [first, -1] : [lead, steps[lead].seat]);
  whose.value = String(seat);
  go(step);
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
      "In points of the chance of winning: start + luck + skill = end. Luck is how the throws moved the chances, " +
        "and skill is how the moves did, those of rivals too. The last column compares a seat's own moves with the " +
        "best ones.",
    ),
  );
}
