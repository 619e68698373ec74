// The graph of every seat's chance of winning through a game. A click, a tap or a sideways drag goes to that
// move. The graph is drawn in a box of 100 by 100, which is stretched to fit the page.

/** @import { ReviewData } from "twod/types.js" */
import { byId, fill, html, svg } from "twod/dom.js";

/** Stands for all the seats, where one seat may be chosen. */
export const EVERYONE = -1;

// How far from a mistake's dot a press still hits it, and how far a pointer must move to drag, in pixels.
const MOUSE = { reach: 10, drag: 4 };
const FINGER = { reach: 22, drag: 16 };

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
    this.#followPointer(plot, goTo);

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
   * Lets a click or a sideways drag choose a step. A press alone does nothing, since a finger may go on to scroll.
   * @param {SVGSVGElement} plot
   * @param {(step: number) => void} goTo
   */
  #followPointer(plot, goTo) {
    /** @type {PointerEvent | undefined} */
    let press;
    let isDragging = false;
    const pointer = () => (press?.pointerType === "mouse" ? MOUSE : FINGER);
    plot.onpointerdown = (event) => {
      press = event;
      isDragging = false;
    };
    plot.onpointermove = (event) => {
      if (!press || !event.buttons) return;
      const sideways = Math.abs(event.clientX - press.clientX);
      const upright = Math.abs(event.clientY - press.clientY);
      if (sideways > pointer().drag && sideways > 2 * upright) isDragging = true;
      if (isDragging) goTo(this.#stepUnder(event, plot.getBoundingClientRect()));
    };
    plot.onclick = (event) => {
      if (isDragging) return;
      const box = plot.getBoundingClientRect();
      goTo(this.#nearestMistake(event, box, pointer().reach) ?? this.#stepUnder(event, box));
    };
  }

  /**
   * @param {MouseEvent} event
   * @param {DOMRect} box The graph's place on the screen.
   */
  #stepUnder(event, box) {
    const fraction = (event.clientX - box.left) / box.width;
    return Math.round(fraction * (this.#review.steps.length - 1));
  }

  /**
   * The step of the mistake whose dot is nearest to the pointer, if any is within so many pixels.
   * @param {MouseEvent} event
   * @param {DOMRect} box The graph's place on the screen.
   * @param {number} reach
   */
  #nearestMistake(event, box, reach) {
    let nearest;
    let leastDistance = reach;
    for (const [step, { mark, seat = 0 }] of this.#review.steps.entries()) {
      if (!mark) continue;
      const x = box.left + (box.width * this.#x(step)) / 100;
      const y = box.top + (box.height * this.#y(step, seat)) / 100;
      const distance = Math.hypot(event.clientX - x, event.clientY - y);
      if (distance < leastDistance) {
        nearest = step;
        leastDistance = distance;
      }
    }
    return nearest;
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
