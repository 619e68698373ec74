// Shows the rules in force: in short under the table, and in full in a dialog.

/** @import { Heading, Joker } from "twod/types.js" */
import { die, jokerSign } from "twod/art.js";
import { button, byId, capitalised, dialogById, fill, forScreenReaders, html, quiet } from "twod/dom.js";

const PRIMER_PARAGRAPHS = 3;
const KEYS =
  "Keys: a move's own number or letter plays it. H gives a hint, N starts a new game and R shows these rules. " +
  "With real dice, type the two faces, and 0 if everyone stays. V opens the review of a finished game. " +
  "In a review the arrows step, Home and End go to either end, and [ and ] go to the mistakes.";
const UNDO =
  "A move is final, with two exceptions. When the tutor warns of it, U takes it back. With real dice, U takes back " +
  "the last thing that you entered, but never a sealed answer once the others show.";

/**
 * Shows the first paragraphs of the rules, and lets the Rules button open them all.
 * @param {Heading} heading
 */
export function offerRules(heading) {
  const primer = heading.rules.slice(0, PRIMER_PARAGRAPHS).map(quiet);
  fill(byId("primer"), html("h2", {}, "New to 2D?"), ...primer);
  byId("open-rules").onclick = () => openRules(heading);
}

/** @param {Heading} heading */
function openRules(heading) {
  const dialog = dialogById("rules");
  const jokers = heading.jokers.filter((joker) => joker.inPlay).map(jokerItem);
  const text = [];
  for (const paragraph of heading.rules) {
    text.push(html("p", {}, paragraph));
    const introducesJokers = paragraph.endsWith(":");
    if (introducesJokers) text.push(html("ul", { class: "options" }, ...jokers));
  }
  const title = html("h2", { tabindex: -1, autofocus: true }, "How to play");
  const close = button({ class: "primary" }, () => dialog.close(), "Close");
  fill(dialog, title, ...text, quiet(KEYS), quiet(UNDO), html("div", { class: "row end" }, close));
  dialog.showModal();
}

/**
 * A line with the double that earns a joker, the joker's sign, and its effect.
 * @param {Joker} joker
 */
function jokerItem({ name, face, effect }) {
  const double = html("span", { class: "pair" }, die(face), die(face), forScreenReaders(`Two ${face}s:`));
  const words = html(
    "span",
    { class: "words" },
    html("b", {}, capitalised(name)),
    html("small", {}, `${capitalised(effect)}.`),
  );
  return html("li", { class: "option" }, double, jokerSign(name), words);
}
