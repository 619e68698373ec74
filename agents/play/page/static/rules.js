// The rules in force: in short under the table, and whole in a dialog.

/** @import { Heading } from "twod/types.js" */
import { die, sign } from "twod/art.js";
import { button, byId, capital, dialog, fill, html, unseen } from "twod/dom.js";

const KEYS =
  "Keys: a move's own number or letter plays it. H gives a hint, N starts a new game and R shows these rules. " +
  "In a review the arrows step, Home and End go to either end, and [ and ] go to the mistakes.";
const UNDO =
  "A move is final, with two exceptions. When the tutor warns of it, U takes it back. With real dice, U takes back " +
  "the last thing that you entered, but never a sealed answer once the others show.";

/** @param {Heading} heading */
export function offerRules(heading) {
  const inShort = heading.rules.slice(0, 3).map((paragraph) => html("p", { class: "quiet" }, paragraph));
  fill(byId("primer"), html("h2", {}, "New to 2D?"), ...inShort);
  byId("open-rules").onclick = () => {
    const jokers = heading.jokers
      .filter((joker) => joker.inPlay)
      .map(({ name, face, effect }) =>
        html(
          "li",
          { class: "option" },
          html("span", { class: "pair" }, die(face), die(face), unseen(`Two ${face}s:`)),
          sign(name),
          html("span", { class: "words" }, html("b", {}, capital(name)), html("small", {}, `${capital(effect)}.`)),
        ),
      );
    fill(
      dialog("rules"),
      html("h2", { tabindex: -1, autofocus: true }, "How to play"),
      ...heading.rules.flatMap((paragraph) => [
        html("p", {}, paragraph),
        paragraph.endsWith(":") && html("ul", { class: "options" }, ...jokers),
      ]),
      html("p", { class: "quiet" }, KEYS),
      html("p", { class: "quiet" }, UNDO),
      html(
        "div",
        { class: "row end" },
        button({ class: "primary" }, () => dialog("rules").close(), "Close"),
      ),
    ).showModal();
  };
}
