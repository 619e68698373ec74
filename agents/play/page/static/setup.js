// The dialog that sets up a new game.

/** @import { Form, Sitter } from "twod/types.js" */
import { sign } from "twod/art.js";
import { button, capital, dialog, fill, html } from "twod/dom.js";

/** @param {boolean} checked */
const checkbox = (checked) => html("input", { type: "checkbox", checked });

/**
 * @param {Form} form
 * @param {number} seat
 */
function seatRow(form, seat) {
  /** @type {Sitter} */
  const was = form.seats[seat] ?? form.seats.findLast((each) => each.agent) ?? { agent: form.agents[0].name };
  const agents = form.agents.map(({ name }) => html("option", { value: name, selected: name === was.agent }, name));
  const who = html("select", { "aria-label": `Seat ${seat}` }, html("option", { value: "" }, "A person"), ...agents);
  const name = html("input", {
    "aria-label": `Name in seat ${seat}`,
    placeholder: "Name",
    value: was.person,
    maxlength: form.limits.name,
  });
  const element = html("li", { class: `row seat-${seat}` }, who, name);
  return {
    element,
    /** @returns {Sitter} */
    read: () => (who.value ? { agent: who.value } : { person: name.value }),
    /** @param {number} players */
    fit(players) {
      element.hidden = seat >= players;
      for (const [index, agent] of form.agents.entries()) {
        agents[index].disabled = ![null, players].includes(agent.players);
      }
      if (who.selectedOptions[0].disabled) who.value = form.agents[0].name;
      name.hidden = Boolean(who.value);
    },
  };
}

/**
 * @param {Form} form
 * @param {(game: object) => Promise<string>} start Gives the reason, if the game is refused.
 */
export function openSetup(form, start) {
  const [fewest, most] = form.limits.seats;
  const rows = Array.from({ length: most }, (_, seat) => seatRow(form, seat));
  const sizes = rows.map((_, seat) => html("option", { selected: seat + 1 === form.seats.length }, String(seat + 1)));
  const players = html("select", {}, ...sizes.slice(fewest - 1));
  const rounds = html("input", { type: "number", required: true, min: 1, max: form.limits.rounds, value: form.rounds });
  const jokers = form.jokers.map((joker) => ({ ...joker, box: checkbox(joker.on) }));
  const variants = form.variants.map((variant) => ({ ...variant, box: checkbox(variant.on) }));
  const realDice = checkbox(form.realDice);
  const refusal = html("p", { role: "alert", class: "refusal" });
  /** @type {(legend: string, ...labels: HTMLElement[]) => HTMLElement} */
  const group = (legend, ...labels) => html("fieldset", {}, html("legend", {}, legend), ...labels);

  const sheet = html(
    "form",
    {},
    html("h2", {}, "New game"),
    html("div", { class: "row" }, html("label", {}, "Players", players), html("label", {}, "Rounds", rounds)),
    group("Who sits where", html("ol", {}, ...rows.map((row) => row.element))),
    group("Jokers", ...jokers.map(({ name, box }) => html("label", {}, box, sign(name), capital(name)))),
    group(
      "Variants",
      ...variants.map(({ words, box }) => html("label", { class: "wide" }, box, capital(words))),
      html("label", { class: "wide" }, realDice, "We throw real dice, and enter what they show"),
    ),
    refusal,
    html(
      "div",
      { class: "row end" },
      button({}, () => dialog("setup").close(), "Cancel"),
      html("button", { class: "primary" }, "Start"),
    ),
  );
  sheet.onchange = () => {
    for (const row of rows) row.fit(Number(players.value));
  };
  sheet.onsubmit = async (event) => {
    event.preventDefault();
    refusal.textContent = await start({
      seats: rows.slice(0, Number(players.value)).map((row) => row.read()),
      rules: {
        rounds: Number(rounds.value),
        jokers: jokers.filter(({ box }) => box.checked).map(({ name }) => name),
        ...Object.fromEntries(variants.map(({ name, box }) => [name, box.checked])),
      },
      realDice: realDice.checked,
    });
    if (!refusal.textContent) dialog("setup").close();
  };
  sheet.dispatchEvent(new Event("change"));
  fill(dialog("setup"), sheet).showModal();
}
