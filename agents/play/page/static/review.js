// A game to step through, with its mistakes marked. A saved file and a live table both show their review with this.

/** @import { ReviewData, Step } from "twod/types.js" */
/** @import { Child } from "twod/dom.js" */
import { drawBoard } from "twod/board.js";
import { button, byId, capitalised, changePanel, fill, html, quiet, signedPercent, update } from "twod/dom.js";
import { EVERYONE, Graph } from "twod/graph.js";
import { badge } from "twod/news.js";
import { optionList } from "twod/options.js";
import { finalScoresInWords } from "twod/result.js";
import { drawTotals } from "twod/totals.js";

/**
 * @typedef {[step: number, seat: number]} Bookmark The step that is shown, and the seat whose mistakes are followed.
 * @typedef {() => number | undefined} Destination Gives the step that a button leads to now, if there is one.
 * @typedef {(moveCount: number) => Child[]} ExtraButtons Gives more buttons for the position after so many moves.
 */

/**
 * Shows the parts of the page that a review needs, or with null those that a live game needs.
 * @param {ReviewData | null} review
 */
export function makeRoomFor(review) {
  const isReview = review !== null;
  for (const id of ["chances", "totals"]) byId(id).hidden = !review?.judge;
  for (const id of ["log", "news", "primer"]) byId(id).hidden = isReview;
  for (const id of ["steps", "overview"]) byId(id).hidden = !isReview;
  byId("turn").classList.remove("thinking");
  byId("history-title").textContent = isReview ? "The moves" : "The game so far";
  document.body.classList.toggle("reviewing", isReview);
}

/**
 * Shows a review. It opens where the reader last left it, or else at the costliest mistake of a person.
 * @param {ReviewData} review
 * @param {number} defaultStep The step to open at if no person made a mistake.
 * @param {string} name Tells this review from others on the same page.
 * @param {ExtraButtons} [extraButtons]
 */
export function showReview(review, defaultStep, name, extraButtons) {
  const view = new ReviewView(review, name, extraButtons);
  view.open(defaultStep);
}

/** The controls of one review, and the step that they stand at. Steps are named by their index throughout. */
class ReviewView {
  #review;
  #extraButtons;
  #lastStep;
  #bookmarkKey;
  #worstOwnMistake;
  #current = 0;
  #graph;
  #seatChooser;
  #slider;
  #moveRows;
  /** @type {{element: HTMLElement, destination: Destination}[]} */
  #jumps = [];
  #extraRow = html("div", { class: "row" });
  #detail = html("div", { id: "detail", class: "stack", tabindex: 0, role: "group", "aria-label": "This move" });

  /**
   * @param {ReviewData} review
   * @param {string} name
   * @param {ExtraButtons} [extraButtons]
   */
  constructor(review, name, extraButtons) {
    this.#review = review;
    this.#extraButtons = extraButtons;
    this.#lastStep = review.steps.length - 1;
    this.#bookmarkKey = `${location.href} ${name} ${this.#lastStep}`;
    const ownMistakes = this.#mistakesOf(EVERYONE).filter((index) => review.steps[index].isOwn);
    this.#worstOwnMistake = this.#costliest(ownMistakes);
    this.#graph = review.shares && new Graph(review, review.shares, (index) => this.#goTo(index));
    this.#seatChooser = this.#makeSeatChooser();
    this.#slider = html("input", { id: "slider", type: "range", max: this.#lastStep, "aria-label": "Move" });
    this.#slider.oninput = () => this.#goTo(this.#slider.valueAsNumber);
    this.#moveRows = review.steps.map((step, index) =>
      button({ tabindex: -1 }, () => this.#goTo(index), html("span", {}, ...toldMove(step))),
    );
  }

  /** @param {number} defaultStep */
  open(defaultStep) {
    const { heading, steps, totals } = this.#review;
    makeRoomFor(this.#review);
    if (totals) drawTotals(heading.names, totals);
    const items = this.#moveRows.map((row, index) => html("li", { class: `seat-${steps[index].seat ?? "none"}` }, row));
    fill(byId("steps"), ...items);
    this.#drawOverview();
    this.#drawPanel();

    const [step, seat] = loadBookmark(this.#bookmarkKey) ?? this.#firstBookmark(defaultStep);
    this.#seatChooser.value = String(seat);
    this.#goTo(step);
  }

  /**
   * @param {number} defaultStep
   * @returns {Bookmark}
   */
  #firstBookmark(defaultStep) {
    if (this.#worstOwnMistake === undefined) return [defaultStep, EVERYONE];
    const { seat = EVERYONE } = this.#review.steps[this.#worstOwnMistake];
    return [this.#worstOwnMistake, seat];
  }

  get #chosenSeat() {
    return Number(this.#seatChooser.value);
  }

  /**
   * The steps at which a seat made a mistake, in order.
   * @param {number} seat A seat, or EVERYONE.
   */
  #mistakesOf(seat) {
    const mistakes = [];
    for (const [index, step] of this.#review.steps.entries()) {
      if (step.mark && (seat === EVERYONE || step.seat === seat)) mistakes.push(index);
    }
    return mistakes;
  }

  /** @param {number[]} mistakes */
  #costliest(mistakes) {
    const costOf = (/** @type {number} */ index) => this.#review.steps[index].cost ?? 0;
    return mistakes.toSorted((a, b) => costOf(b) - costOf(a)).at(0);
  }

  /** The menu of whose mistakes to follow. Choosing a seat goes to its costliest mistake. */
  #makeSeatChooser() {
    /** @type {(name: string, seat: number) => HTMLElement} */
    const choice = (name, seat) => {
      const count = this.#mistakesOf(seat).length;
      return html("option", { value: seat }, `${name}: ${count} ${count === 1 ? "mistake" : "mistakes"}`);
    };
    const choices = [choice("Everyone", EVERYONE), ...this.#review.heading.names.map(choice)];
    const chooser = html("select", { id: "whose", "aria-label": "Whose mistakes" }, ...choices);
    chooser.onchange = () => this.#goTo(this.#costliest(this.#mistakesOf(this.#chosenSeat)));
    return chooser;
  }

  /** Says which game this is and how it ended, and offers the ways out of its review. */
  #drawOverview() {
    const { scenes, origin, notes } = this.#review;
    const lastScene = scenes[scenes.length - 1];
    const outcome = lastScene.phase === "over" ? finalScoresInWords(lastScene) : "This game is not finished.";
    fill(
      byId("overview"),
      html("h2", {}, origin?.title ?? "Review"),
      origin ? html("a", { href: origin.report }, "Back to the report") : html("p", {}, outcome),
      this.#extraButtons && this.#extraRow,
      ...notes.map(quiet),
    );
    byId("overview").classList.toggle("from-report", origin !== undefined);
  }

  #drawPanel() {
    const moveControls = html(
      "div",
      { class: "row jumps" },
      this.#jumpButton("first", "Home", "First move", "«", () => 0),
      this.#jumpButton("back", "ArrowLeft", "Previous move", "‹", () => Math.max(this.#current - 1, 0)),
      this.#slider,
      this.#jumpButton("forward", "ArrowRight", "Next move", "›", () => Math.min(this.#current + 1, this.#lastStep)),
      this.#jumpButton("last", "End", "Last move", "»", () => this.#lastStep),
    );
    const mistakeControls = this.#review.shares && this.#mistakeControls();
    changePanel((panel) => fill(panel, moveControls, mistakeControls, this.#detail));
  }

  #mistakeControls() {
    const previous = () => this.#mistakesOf(this.#chosenSeat).findLast((index) => index < this.#current);
    const next = () => this.#mistakesOf(this.#chosenSeat).find((index) => index > this.#current);
    return html(
      "div",
      { class: "row jumps" },
      this.#jumpButton("previous-mistake", "[", "Previous mistake", "‹ Mistake", previous),
      this.#seatChooser,
      this.#jumpButton("next-mistake", "]", "Next mistake", "Mistake ›", next),
    );
  }

  /**
   * A button that goes to another step. It looks disabled whenever it leads nowhere.
   * @param {string} id
   * @param {string} key
   * @param {string} label
   * @param {string} text
   * @param {Destination} destination
   */
  #jumpButton(id, key, label, text, destination) {
    const attributes = { id, "aria-keyshortcuts": key, "aria-label": label, title: label };
    const element = button(attributes, () => this.#goTo(destination()), text);
    this.#jumps.push({ element, destination });
    return element;
  }

  /**
   * Shows a step. Without an index, the current step is drawn again.
   * @param {number} [index]
   */
  #goTo(index = this.#current) {
    const { heading, scenes, steps, shares } = this.#review;
    this.#current = Math.min(Math.max(index, 0), this.#lastStep);
    const step = steps[this.#current];
    saveBookmark(this.#bookmarkKey, [this.#current, this.#chosenSeat]);
    drawBoard(heading, scenes[step.scene], this.#caption(step), shares?.[step.scene]);
    this.#graph?.highlight(this.#current, this.#chosenSeat);
    this.#updateControls();
    this.#drawDetail(step);
    if (this.#extraButtons) update(this.#extraRow, ...this.#extraButtons(step.scene));
    byId("spoken").textContent = byId("told").textContent;
  }

  /**
   * The line at the foot of the table. It says which moment this is, where a live table would ask its question.
   * @param {Step} step
   */
  #caption(step) {
    const { scenes } = this.#review;
    const { phase, turn, names } = scenes[step.scene];
    const moveCount = scenes.length - 1;
    if (phase === "over") return turn;
    if (step.seat !== undefined && step.scene < moveCount) {
      return `Before move ${step.scene + 1} of ${moveCount}, by ${names[step.seat]}`;
    }
    return step.scene === 0 ? "Before the first move" : `After move ${step.scene} of ${moveCount}`;
  }

  #updateControls() {
    this.#slider.valueAsNumber = this.#current;
    for (const { element, destination } of this.#jumps) {
      const target = destination();
      element.ariaDisabled = String(target === undefined || target === this.#current);
    }
    for (const [index, row] of this.#moveRows.entries()) {
      const isCurrent = index === this.#current;
      row.ariaCurrent = isCurrent ? "true" : null;
      row.tabIndex = isCurrent ? 0 : -1;
    }
    const list = byId("steps");
    list.scrollTop = this.#moveRows[this.#current].offsetTop - list.clientHeight / 2;
  }

  /**
   * Tells the step's move, with the other options or the luck of the throw.
   * @param {Step} step
   */
  #drawDetail(step) {
    const { heading, scenes } = this.#review;
    const { names } = scenes[step.scene];
    const whose = heading.people.length > 1 ? `${names[step.seat ?? 0]}'s` : "Your";
    const luck = step.luck?.map((change, seat) => `${names[seat]} ${signedPercent(change)}`);
    const takenBack = step.takenBack ?? [];
    fill(
      this.#detail,
      this.#current === this.#worstOwnMistake && html("h3", {}, `${whose} costliest mistake`),
      html("p", { id: "told" }, badge(step.event), ...toldMove(step)),
      optionList(heading, step.options ?? []),
      luck && quiet(`This throw changed the chances of winning: ${luck.join(", ")}.`),
      ...takenBack.map((words) => quiet(`Taken back here: ${words}.`)),
    );
  }
}

/**
 * A step in words. The label of a mistake follows the first sentence, which says who chose what.
 * @param {Step} step
 */
function toldMove(step) {
  const [choice, ...consequences] = step.lines;
  return [`${choice} `, mistakeTag(step), ` ${consequences.join(" ")}`];
}

/**
 * A label such as "Blunder −7.2%", or nothing if the step is no mistake.
 * @param {Step} step
 */
function mistakeTag({ mark, cost = 0 }) {
  if (!mark) return null;
  const attributes = { class: `tag ${mark}`, title: "The change in the chance of winning" };
  return html("span", attributes, `${capitalised(mark)} ${signedPercent(-cost)}`);
}

/**
 * Keeps the reader's place through a reload of the page.
 * @param {string} key
 * @param {Bookmark} bookmark
 */
function saveBookmark(key, bookmark) {
  try {
    sessionStorage.setItem(key, JSON.stringify(bookmark));
  } catch {
    // A notebook's frame may use no storage, and so keeps no place.
  }
}

/**
 * @param {string} key
 * @returns {Bookmark | null}
 */
function loadBookmark(key) {
  try {
    return JSON.parse(sessionStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}
