// The table at one moment: the turn, the dice, the odd sums and the seats.

/** @import { Heading, Scene } from "twod/types.js" */
import { die, sign } from "twod/art.js";
import { byId, capital, fill, html, percent, unseen } from "twod/dom.js";

/** @param {number} number */
const grouped = (number) => number.toLocaleString("en");

/**
 * @param {Heading} heading
 * @param {Scene} scene
 * @param {number[]} [shares] Each seat's chance of winning.
 */
export function drawBoard(heading, scene, shares) {
  byId("summary").textContent = heading.summary;
  const steps = heading.windows.map(([phase, name]) =>
    html("li", { "aria-current": phase === scene.phase && "step" }, name),
  );
  fill(byId("top"), html("h2", {}, scene.round), html("ol", { "aria-label": "Steps of a turn" }, ...steps));
  fill(byId("middle"), dice(scene), danger(heading, scene));
  byId("turn").textContent = scene.turn;
  fill(byId("seats"), ...heading.names.map((_, seat) => seatCard(heading, scene, seat, shares?.[seat])));
  byId("seats").dataset.count = String(heading.names.length);
}

/** @param {Scene} scene */
function dice({ dice, live, multiplier, fate }) {
  let words = "No roll yet";
  if (fate) words = fate === "bust" ? `A second ${dice[0] + dice[1]}` : "It does not count";
  else if (dice.every(Boolean)) words = `${live ? "This roll" : "Last roll"}: ${dice[0] + dice[1]}`;
  else if (dice.some(Boolean)) words = "One die to throw";
  return html(
    "div",
    { class: live ? "dice live" : "dice", "data-fate": fate || null },
    html(
      "div",
      { role: "img", "aria-label": `Dice: ${dice.map((face) => face || "blank").join(" and ")}` },
      ...dice.map(die),
    ),
    fate ? html("b", { class: "stamp" }, fate === "bust" ? "Bust" : "Cancelled") : null,
    html("p", {}, words, live && multiplier > 1 && html("strong", {}, ` × ${grouped(multiplier)}`)),
  );
}

/**
 * @param {Heading} heading
 * @param {Scene} scene
 */
function danger({ oddSums }, { seen, bust }) {
  const sums = oddSums.map((sum) =>
    html(
      "li",
      { class: seen.includes(sum) && "seen" },
      String(sum),
      unseen(seen.includes(sum) ? " seen" : " not seen"),
    ),
  );
  const ways = Array.from({ length: 36 }, (_, way) => html("i", { class: way < bust && "seen" }));
  return html(
    "div",
    { class: "danger" },
    html("p", {}, "Odd sums: a repeat busts"),
    html("ul", {}, ...sums),
    html("p", {}, "Bust chance ", html("strong", {}, `${Math.round((100 * bust) / 36)}%`), ` (${bust} in 36)`),
    html("div", { class: "ways", "aria-hidden": "true" }, ...ways),
  );
}

/**
 * @param {Heading} heading
 * @param {Scene} scene
 * @param {number} seat
 * @param {number} [share]
 */
function seatCard(heading, scene, seat, share) {
  const [name, standing] = [scene.names[seat], scene.standings[seat]];
  const held = heading.jokers.flatMap(({ name, effect }, joker) => {
    const count = scene.jokers[seat][joker];
    const about = { role: "img", "aria-label": `${count} ${name}`, title: `${capital(name)}: ${effect}` };
    return count ? [html("span", about, sign(name), count > 1 && html("b", {}, String(count)))] : [];
  });
  // A narrow seat cuts the name short, but keeps the number that tells equal names apart.
  const parts = name.split(/(?= \(\d\)$)/).map((part) => html("span", {}, part));
  const roller = { class: "roller", role: "img", "aria-label": "Has the dice", title: "Has the dice" };
  /** @type {(label: string, value: string) => HTMLElement} */
  const figure = (label, value) => html("div", {}, html("dt", {}, label), html("dd", {}, value));
  return html(
    "li",
    { class: `card seat seat-${seat} ${standing}`, "aria-current": seat === scene.toAct && "true" },
    html(
      "div",
      { class: "who" },
      html("h3", { title: name }, ...parts),
      html("span", { class: "standing" }, capital(standing)),
    ),
    html(
      "dl",
      {},
      figure("Stake", grouped(scene.stakes[seat])),
      figure("Score", grouped(scene.scores[seat])),
      share !== undefined && figure("Chance", percent(share)),
    ),
    html(
      "div",
      { class: "held" },
      ...held,
      held.length === 0 && heading.jokers.some((joker) => joker.inPlay) && html("small", {}, "No jokers"),
      seat === scene.roller && scene.phase !== "over" && html("span", roller, die(5)),
    ),
  );
}
