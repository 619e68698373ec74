// Every seat's chance of winning through a game. A click or a drag goes to that move.

/** @import { Review } from "twod/types.js" */
import { byId, fill, html, svg } from "twod/dom.js";

/**
 * @param {Review} review
 * @param {number[][]} shares
 * @param {(step: number) => void} go
 * @returns {(step: number, seat: number) => void} Moves the cursor, and brings a seat forward unless that is -1.
 */
export function drawGraph({ heading, scenes, steps, judge }, shares, go) {
  /** @type {(step: number) => number} */
  const x = (step) => (100 * step) / Math.max(steps.length - 1, 1);
  // An even chance is halfway up. On a linear scale, many seats would crowd into the bottom of the graph.
  const seats = heading.names.length;
  /** @type {(step: number, seat: number) => number} */
  const y = (step, seat) => 100 * (1 - Math.max(shares[steps[step].scene][seat], 0) ** (1 / Math.log2(seats)));
  /** @type {(step: number, kind: string) => SVGElement} */
  const upright = (step, kind) => svg("path", { class: kind, d: `M${x(step)} 0v100` });

  const rounds = steps.flatMap(({ scene }, step) =>
    step > 0 && scenes[scene].round !== scenes[steps[step - 1].scene].round ? [upright(step, "grid")] : [],
  );
  const lines = heading.names.map((_, seat) =>
    svg("polyline", { class: `seat-${seat}`, points: steps.map((_, step) => `${x(step)},${y(step, seat)}`).join(" ") }),
  );
  // A line of no length with round ends stays a circle when the graph is stretched.
  const marks = steps.flatMap(({ mark, seat = 0 }, step) =>
    mark
      ? ["rim", `seat-${seat}`].map((kind) =>
          svg("path", { class: `dot ${kind}`, d: `M${x(step)} ${y(step, seat)}h0` }),
        )
      : [],
  );
  const cursor = upright(0, "cursor");
  const graph = svg(
    "svg",
    { id: "graph", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path", { class: "grid", d: "M0 0h100M0 25h100M0 50h100M0 75h100M0 100h100" }),
    ...rounds,
    ...lines.toReversed(),
    ...marks,
    cursor,
  );
  graph.onpointerdown = graph.onpointermove = (event) => {
    const { left, width } = graph.getBoundingClientRect();
    if (event.buttons) go(Math.round(((event.clientX - left) / width) * (steps.length - 1)));
  };
  const labels = [1, 0.75, 0.5, 0.25, 0].map((height) => `${Math.round(100 * height ** Math.log2(seats))}%`);
  const axis = html("div", { "aria-hidden": "true" }, ...labels.map((text) => html("small", {}, text)));
  fill(
    byId("chances"),
    html("h2", {}, "Chances of winning"),
    html("div", { class: seats > 3 ? "plot tall" : "plot" }, axis, graph),
    html(
      "ul",
      { class: "row legend" },
      ...heading.names.map((name, seat) => html("li", { class: `seat-${seat}` }, name)),
    ),
    html("p", { class: "quiet" }, `Judged by ${judge}. Dots are mistakes, and upright lines part the rounds.`),
  );
  return (step, chosen) => {
    cursor.setAttribute("d", `M${x(step)} 0v100`);
    for (const [seat, line] of lines.entries()) line.classList.toggle("behind", ![-1, seat].includes(chosen));
  };
}
