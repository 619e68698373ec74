// The graph of every seat's chance of winning through a game. A click or a drag goes to that move.
// It is drawn in a box of 100 by 100, which is stretched to fit the page.

/** @import { ReviewData } from "twod/types.js" */
import { byId, fill, html, svg } from "twod/dom.js";

/** Stands for all the seats, where one seat may be chosen. */
export const EVERYONE = -1;

export class Graph {
  #review;
  #shares;
  #lines;
  #cursor;

  /**
   * Draws the graph into the page.
   * @param {ReviewData} review
   * @param {number[][]} shares For each scene, each seat's chance of winning.
   * @param {(step: number) => void} goTo Is called with the step under the pointer.
   */
  constructor(review, shares, goTo) {
    this.#review = review;
    this.#shares = shares;
    this.#lines = review.heading.names.map((_, seat) => this.#lineOf(seat));
    this.#cursor = svg("path", { class: "cursor", d: this.#uprightAt(0) });
    const plot = svg(
      "svg",
      { id: "graph", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      svg("path", { class: "grid", d: "M0 0h100M0 25h100M0 50h100M0 75h100M0 100h100" }),
      ...this.#roundBorders(),
      ...this.#lines.toReversed(), // The line of seat 0 is drawn last, and so lies on top.
      ...this.#mistakeDots(),
      this.#cursor,
    );
    const followPointer = (/** @type {PointerEvent} */ event) => {
      if (!event.buttons) return;
      const { left, width } = plot.getBoundingClientRect();
      const fraction = (event.clientX - left) / width;
      goTo(Math.round(fraction * (review.steps.length - 1)));
    };
    plot.onpointerdown = followPointer;
    plot.onpointermove = followPointer;

    const legend = review.heading.names.map((name, seat) => html("li", { class: `seat-${seat}` }, name));
    fill(
      byId("chances"),
      html("h2", {}, "Chances of winning"),
      html("div", { class: legend.length > 3 ? "plot tall" : "plot" }, this.#axis(), plot),
      html("ul", { class: "row legend" }, ...legend),
      html("p", { class: "quiet" }, `Judged by ${review.judge}. Dots are mistakes, and upright lines part the rounds.`),
    );
  }

  /**
   * Moves the cursor to a step, and dims the lines of all but the chosen seat.
   * @param {number} step
   * @param {number} chosenSeat A seat, or EVERYONE.
   */
  highlight(step, chosenSeat) {
    this.#cursor.setAttribute("d", this.#uprightAt(step));
    for (const [seat, line] of this.#lines.entries()) {
      line.classList.toggle("behind", chosenSeat !== EVERYONE && chosenSeat !== seat);
    }
  }

  /**
   * A height from 0 to 1 stands for the chance height ** exponent, which puts an even chance halfway up.
   * On a linear scale, many seats would crowd into the bottom of the graph.
   */
  get #exponent() {
    return Math.log2(this.#review.heading.names.length);
  }

  /** @param {number} step */
  #x(step) {
    return (100 * step) / Math.max(this.#review.steps.length - 1, 1);
  }

  /**
   * @param {number} step
   * @param {number} seat
   */
  #y(step, seat) {
    const { scene } = this.#review.steps[step];
    const share = Math.max(this.#shares[scene][seat], 0);
    const height = share ** (1 / this.#exponent);
    return 100 * (1 - height);
  }

  /** @param {number} step */
  #uprightAt(step) {
    return `M${this.#x(step)} 0v100`;
  }

  /** @param {number} seat */
  #lineOf(seat) {
    const points = this.#review.steps.map((_, step) => `${this.#x(step)},${this.#y(step, seat)}`);
    return svg("polyline", { class: `seat-${seat}`, points: points.join(" ") });
  }

  #roundBorders() {
    const { steps, scenes } = this.#review;
    const rounds = steps.map(({ scene }) => scenes[scene].round);
    const borders = [];
    for (let step = 1; step < rounds.length; step++) {
      if (rounds[step] !== rounds[step - 1]) borders.push(svg("path", { class: "grid", d: this.#uprightAt(step) }));
    }
    return borders;
  }

  #mistakeDots() {
    const dots = [];
    for (const [step, { mark, seat = 0 }] of this.#review.steps.entries()) {
      if (!mark) continue;
      // A line of no length with round ends stays a circle when the graph is stretched.
      const d = `M${this.#x(step)} ${this.#y(step, seat)}h0`;
      dots.push(svg("path", { class: "dot rim", d }), svg("path", { class: `dot seat-${seat}`, d }));
    }
    return dots;
  }

  #axis() {
    const labels = [1, 0.75, 0.5, 0.25, 0].map((height) => {
      const share = height ** this.#exponent;
      return html("small", {}, `${Math.round(100 * share)}%`);
    });
    return html("div", { "aria-hidden": "true" }, ...labels);
  }
}
