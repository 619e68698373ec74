// Draws a legal move, on a button or in a list.

/** @import { Heading, Option } from "twod/types.js" */
import { jokerSign } from "twod/art.js";
import { capitalised, html, percent } from "twod/dom.js";

/**
 * The joker that a move spends, if it spends one. The words of such a move start with the joker's name.
 * @param {Heading} heading
 * @param {Option} option
 */
const jokerOf = (heading, option) => heading.jokers.find(({ name }) => option.words.startsWith(name));

/** @param {Option[]} options */
export const optionListClass = (options) => (options.length > 5 ? "options many" : "options");

/**
 * The class of a move. It is "aimed" if the same joker can be aimed at several seats, which a crowded list shortens.
 * @param {Heading} heading
 * @param {Option} option
 * @param {Option[]} options
 */
export function optionClass(heading, option, options) {
  const joker = jokerOf(heading, option);
  const sameJoker = options.filter((other) => jokerOf(heading, other) === joker);
  return joker && sameJoker.length > 1 ? "option aimed" : "option";
}

/**
 * The elements that describe a move: its joker, its words, and any figures that are known for it.
 * @param {Heading} heading
 * @param {Option} option
 */
export function optionParts(heading, option) {
  const joker = jokerOf(heading, option);
  const words = html(
    "span",
    { class: "words" },
    html("b", {}, capitalised(option.words)),
    option.played && html("span", { class: "tag" }, "Played"),
    option.effect && html("small", {}, option.effect),
  );
  const shareCaption = option.best ? html("span", { class: "tag best" }, "Best") : "to win";
  return [joker && jokerSign(joker.name), words, figure(option.share, shareCaption), figure(option.chance, "likely")];
}

/**
 * A percentage above its caption, or nothing if the value is unknown.
 * @param {number | null | undefined} value
 * @param {Node | string} caption
 */
function figure(value, caption) {
  if (value === null || value === undefined) return null;
  return html("span", { class: "figure" }, html("b", {}, percent(value)), html("small", {}, caption));
}

/**
 * A list of moves that are only to be read, or nothing if there are none.
 * @param {Heading} heading
 * @param {Option[]} options
 */
export function optionList(heading, options) {
  if (options.length === 0) return null;
  const items = options.map((option) =>
    html("li", { class: optionClass(heading, option, options) }, ...optionParts(heading, option)),
  );
  return html("ul", { class: optionListClass(options) }, ...items);
}
