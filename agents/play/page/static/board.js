// Draws the table at one moment: the steps of the turn, the dice, the odd sums and a card for each seat.

/** @import { Heading, Scene } from "twod/types.js" */
import { die, jokerSign } from "twod/art.js";
import { byId, capitalised, fill, forScreenReaders, html, percent, withCommas } from "twod/dom.js";

const POSSIBLE_ROLLS = 36;

/**
 * @param {Heading} heading
 * @param {Scene} scene
 * @param {string} caption The line at the foot of the table.
 * @param {number[]} [shares] Each seat's chance of winning, which only a review shows.
 */
export function drawBoard(heading, scene, caption, shares) {
  const isOver = scene.phase === "over";
  const turnSteps = heading.windows.map(([phase, label]) =>
    html("li", { "aria-current": phase === scene.phase && "step" }, label),
  );
  const cards = heading.names.map((_, seat) => seatCard(heading, scene, seat, shares?.[seat]));
  byId("summary").textContent = heading.summary;
  const title = html("h2", {}, isOver ? "The final table" : scene.round);
  const reviewMark = html("b", { class: "review-mark" }, "Review");
  fill(byId("top"), reviewMark, title, !isOver && html("ol", { "aria-label": "Steps of a turn" }, ...turnSteps));
  fill(byId("middle"), diceView(scene), !isOver && bustRisk(heading, scene));
  byId("turn").textContent = caption;
  fill(byId("seats"), ...cards);
  byId("seats").dataset.count = String(cards.length);
}

/**
 * The last dice thrown, with a stamp across them if they busted or were cancelled.
 * @param {Scene} scene
 */
function diceView(scene) {
  const { dice, live, multiplier, fate } = scene;
  const spokenFaces = dice.map((face) => face || "blank").join(" and ");
  const faces = html("div", { role: "img", "aria-label": `Dice: ${spokenFaces}` }, ...dice.map(die));
  const stamp = fate !== "" && html("b", { class: "stamp" }, fate === "bust" ? "Bust" : "Cancelled");
  const factor = live && multiplier > 1 && html("strong", {}, ` × ${withCommas(multiplier)}`);
  const caption = html("p", {}, diceCaption(scene), factor);
  return html("div", { class: live ? "dice live" : "dice", "data-fate": fate || null }, faces, stamp, caption);
}

/** @param {Scene} scene */
function diceCaption({ dice, live, fate }) {
  const sum = dice[0] + dice[1];
  if (fate === "bust") return `A second ${sum}`;
  if (fate === "cancel") return "It does not count";
  if (dice.every(Boolean)) return live ? `This roll: ${sum}` : `Last roll: ${sum}`;
  if (dice.some(Boolean)) return "One die to throw";
  return "No roll yet";
}

/**
 * The odd sums that have come up in this round, and the chance that the next roll repeats one of them.
 * @param {Heading} heading
 * @param {Scene} scene
 */
function bustRisk({ oddSums }, { seen, bust }) {
  const sums = oddSums.map((sum) => {
    const isSeen = seen.includes(sum);
    return html("li", { class: isSeen && "seen" }, String(sum), forScreenReaders(isSeen ? " seen" : " not seen"));
  });
  const chance = html("strong", {}, `${Math.round((100 * bust) / POSSIBLE_ROLLS)}%`);
  const dots = Array.from({ length: POSSIBLE_ROLLS }, (_, roll) => html("i", { class: roll < bust && "seen" }));
  return html(
    "div",
    { class: "danger" },
    html("p", {}, "Odd sums: a repeat busts"),
    html("ul", {}, ...sums),
    html("p", {}, "Bust chance ", chance, ` (${bust} in ${POSSIBLE_ROLLS})`),
    html("div", { class: "ways", "aria-hidden": "true" }, ...dots),
  );
}

/**
 * @param {Heading} heading
 * @param {Scene} scene
 * @param {number} seat
 * @param {number} [share]
 */
function seatCard(heading, scene, seat, share) {
  const name = scene.names[seat];
  const standing = scene.standings[seat];
  // A narrow card cuts the name short. A number such as " (2)" tells equal names apart, so it gets its own span.
  const nameParts = name.split(/(?= \(\d\)$)/).map((part) => html("span", {}, part));
  const title = html(
    "div",
    { class: "who" },
    html("h3", { title: name }, ...nameParts),
    html("span", { class: "standing" }, capitalised(standing)),
  );
  const figures = html(
    "dl",
    {},
    labelledFigure("Stake", withCommas(scene.stakes[seat])),
    labelledFigure("Score", withCommas(scene.scores[seat])),
    share !== undefined && labelledFigure("Chance", percent(share)),
  );
  const attributes = { class: `card seat seat-${seat} ${standing}`, "aria-current": seat === scene.toAct && "true" };
  return html("li", attributes, title, figures, holdings(heading, scene, seat));
}

/**
 * @param {string} label
 * @param {string} value
 */
function labelledFigure(label, value) {
  return html("div", {}, html("dt", {}, label), html("dd", {}, value));
}

/**
 * The jokers that a seat holds, and a die if the seat is the roller.
 * @param {Heading} heading
 * @param {Scene} scene
 * @param {number} seat
 */
function holdings(heading, scene, seat) {
  const items = [];
  for (const [index, { name, effect }] of heading.jokers.entries()) {
    const count = scene.jokers[seat][index];
    if (count === 0) continue;
    const attributes = { role: "img", "aria-label": `${count} ${name}`, title: `${capitalised(name)}: ${effect}` };
    items.push(html("span", attributes, jokerSign(name), count > 1 && html("b", {}, String(count))));
  }
  const gameHasJokers = heading.jokers.some((joker) => joker.inPlay);
  if (gameHasJokers && items.length === 0) items.push(html("small", {}, "No jokers"));
  if (seat === scene.roller && scene.phase !== "over") {
    const attributes = { class: "roller", role: "img", "aria-label": "Has the dice", title: "Has the dice" };
    items.push(html("span", attributes, die(5)));
  }
  return html("div", { class: "held" }, ...items);
}
