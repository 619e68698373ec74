// Draws the faces of dice and the signs of the jokers.

import { svg } from "twod/dom.js";

// For each face, the cells that hold its pips. The cells of a grid of three by three are numbered row by row.
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];

/** @type {Record<string, string>} The SVG path of each joker's sign. */
const SIGNS = {
  reroll: "M18.5 13a6.6 6.6 0 1 1-2.6-6.3M16.5 3v4.3h-4.3",
  halve: "M12 5a7 7 0 0 0 0 14zM9 7v10M15.5 6a7 7 0 0 1 2.3 2.2M19 11v2M17.8 15.8a7 7 0 0 1-2.3 2.2",
  triple: "M6.5 9l5.5-4 5.5 4M6.5 14l5.5-4 5.5 4M6.5 19l5.5-4 5.5 4",
  cancel: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  eject: "M12 5.5l6 8H6zM6 18h12",
  double: "M3.5 10l5.5 6M9 10l-5.5 6M12.5 9.5c.5-4.5 7.5-4.5 7 0-.3 2.5-4.5 4.5-7 8h7.5",
};

/** @param {number} face From 1 to 6, or 0 for a blank die. */
export function die(face) {
  const pips = PIPS[face].map((cell) => {
    const column = cell % 3;
    const row = Math.floor(cell / 3);
    return svg("circle", { cx: 16 + 14 * column, cy: 16 + 14 * row, r: 5.4 });
  });
  return svg(
    "svg",
    { class: "die", viewBox: "0 0 60 60", "aria-hidden": "true" },
    svg("rect", { x: 1, y: 1, width: 58, height: 58, rx: 12 }),
    ...pips,
  );
}

/** @param {string} joker */
export function jokerSign(joker) {
  return svg(
    "svg",
    { class: `sign ${joker}`, viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("rect", { width: 24, height: 24, rx: 6 }),
    svg("path", { d: SIGNS[joker] }),
  );
}
