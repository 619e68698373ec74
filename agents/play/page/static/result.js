// The scores of a finished game, as a table and as a sentence.

/** @import { Scene } from "twod/types.js" */
import { html, withCommas } from "twod/dom.js";

/**
 * The seats, from the highest score to the lowest.
 * @param {Scene} scene
 */
const ranking = ({ scores }) => [...scores.keys()].sort((a, b) => scores[b] - scores[a]);

/** @param {Scene} scene */
export function finalScores(scene) {
  const rows = ranking(scene).map((seat) => {
    const name = html("th", { scope: "row", class: `seat-${seat}` }, scene.names[seat]);
    return html("tr", { class: scene.standings[seat] }, name, html("td", {}, withCommas(scene.scores[seat])));
  });
  return html("table", { id: "scores" }, html("caption", {}, "Final scores"), html("tbody", {}, ...rows));
}

/** @param {Scene} scene */
export function finalScoresInWords(scene) {
  const scores = ranking(scene).map((seat) => `${scene.names[seat]} ${withCommas(scene.scores[seat])}`);
  return `Final scores: ${scores.join(", ")}.`;
}
