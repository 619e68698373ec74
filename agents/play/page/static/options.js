// How a legal move looks, on a button or in a list.

/** @import { Heading, Option } from "twod/types.js" */
import { sign } from "twod/art.js";
import { capital, html, percent } from "twod/dom.js";

/**
 * The joker that a move spends, if it spends one. Such a move's words start with its name.
 * @param {Heading} heading
 * @param {Option} option
 */
export const jokerOf = (heading, option) => heading.jokers.find(({ name }) => option.words.startsWith(name));

/**
 * @param {Heading} heading
 * @param {Option} option
 */
export function optionParts(heading, option) {
  const joker = jokerOf(heading, option);
  const best = option.best && html("span", { class: "tag best" }, "Best");
  /** @type {(share: number | null | undefined, what: Node | string) => HTMLElement | false} */
  const figure = (share, what) =>
    share != null && html("span", { class: "figure" }, html("b", {}, percent(share)), html("small", {}, what));
  return [
    joker && sign(joker.name),
    html(
      "span",
      { class: "words" },
      html("b", {}, capital(option.words)),
      option.played && html("span", { class: "tag" }, "Played"),
      option.effect && html("small", {}, option.effect),
    ),
    figure(option.share, best || "to win"),
    figure(option.chance, "likely"),
  ];
}

/**
 * @param {Heading} heading
 * @param {Option[]} options
 */
export function optionList(heading, options) {
  const items = options.map((option) => html("li", { class: "option" }, ...optionParts(heading, option)));
  return items.length > 0 && html("ul", { class: "options" }, ...items);
}
