// The dialog that sets up a new game.

/** @import { Form, SeatHolder } from "twod/types.js" */
import { jokerSign } from "twod/art.js";
import { button, capitalised, dialogById, fill, html } from "twod/dom.js";

/** The controls of one seat: a menu of a person or an agent, and a field for the person's name. */
class SeatRow {
  #seat;
  #agents;
  #agentOptions;
  #menu;
  #nameField;

  /**
   * @param {Form} form
   * @param {number} seat
   */
  constructor(form, seat) {
    const holder = suggestedHolder(form, seat);
    this.#seat = seat;
    this.#agents = form.agents;
    this.#agentOptions = form.agents.map(({ name, strength }) =>
      html("option", { value: name, selected: name === holder.agent }, strength ? `${name}: ${strength}` : name),
    );
    const personOption = html("option", { value: "" }, "A person");
    this.#menu = html("select", { "aria-label": `Seat ${seat}` }, personOption, ...this.#agentOptions);
    this.#nameField = html("input", {
      "aria-label": `Name in seat ${seat}`,
      placeholder: "Name",
      value: holder.person,
      maxlength: form.limits.name,
    });
    this.element = html("li", { class: `row seat-${seat}` }, this.#menu, this.#nameField);
  }

  /** @returns {SeatHolder} */
  get holder() {
    return this.#menu.value ? { agent: this.#menu.value } : { person: this.#nameField.value };
  }

  /**
   * Hides the row if a game of so many players lacks this seat, and disables the agents that cannot play such a game.
   * @param {number} playerCount
   */
  fitTo(playerCount) {
    this.element.hidden = this.#seat >= playerCount;
    for (const [index, agent] of this.#agents.entries()) {
      this.#agentOptions[index].disabled = agent.players !== null && agent.players !== playerCount;
    }
    if (this.#menu.selectedOptions[0].disabled) this.#menu.value = this.#agents[0].name;
    this.#nameField.hidden = Boolean(this.#menu.value);
  }
}

/**
 * Who holds this seat in the present game. For a seat that this game lacks, its last agent is suggested.
 * @param {Form} form
 * @param {number} seat
 * @returns {SeatHolder}
 */
function suggestedHolder(form, seat) {
  if (seat < form.seats.length) return form.seats[seat];
  const lastAgent = form.seats.findLast((holder) => holder.agent);
  return lastAgent ?? { agent: form.agents[0].name };
}

/** @param {Form} form */
function playerCountMenu(form) {
  const [fewest, most] = form.limits.seats;
  const options = [];
  for (let count = fewest; count <= most; count++) {
    options.push(html("option", { selected: count === form.seats.length }, String(count)));
  }
  return html("select", {}, ...options);
}

/** @param {boolean} checked */
const checkbox = (checked) => html("input", { type: "checkbox", checked });

/**
 * @param {string} legend
 * @param {HTMLElement[]} controls
 */
const fieldset = (legend, ...controls) => html("fieldset", {}, html("legend", {}, legend), ...controls);

/**
 * @param {Form} form
 * @param {(game: object) => Promise<string>} start Asks the server for the game. Gives the reason for a refusal, or "".
 */
export function openSetup(form, start) {
  const dialog = dialogById("setup");
  const [, mostSeats] = form.limits.seats;
  const rows = Array.from({ length: mostSeats }, (_, seat) => new SeatRow(form, seat));
  const players = playerCountMenu(form);
  const rounds = html("input", { type: "number", required: true, min: 1, max: form.limits.rounds, value: form.rounds });
  const jokers = form.jokers.map((joker) => ({ ...joker, box: checkbox(joker.on) }));
  const variants = form.variants.map((variant) => ({ ...variant, box: checkbox(variant.on) }));
  const realDice = checkbox(form.realDice);
  const refusal = html("p", { role: "alert", class: "refusal" });
  const cancel = button({}, () => dialog.close(), "Cancel");

  const formElement = html(
    "form",
    {},
    html("h2", {}, "New game"),
    html("div", { class: "row" }, html("label", {}, "Players", players), html("label", {}, "Rounds", rounds)),
    fieldset("Who sits where", html("ol", {}, ...rows.map((row) => row.element))),
    fieldset("Jokers", ...jokers.map(({ name, box }) => html("label", {}, box, jokerSign(name), capitalised(name)))),
    fieldset(
      "Variants",
      ...variants.map(({ words, box }) => html("label", { class: "wide" }, box, capitalised(words))),
      html("label", { class: "wide" }, realDice, "We throw real dice, and enter what they show"),
    ),
    refusal,
    html("div", { class: "row end" }, cancel, html("button", { class: "primary" }, "Start")),
  );

  function fitRows() {
    for (const row of rows) row.fitTo(Number(players.value));
  }

  function chosenGame() {
    const seats = rows.slice(0, Number(players.value)).map((row) => row.holder);
    const chosenJokers = jokers.filter(({ box }) => box.checked).map(({ name }) => name);
    const chosenVariants = Object.fromEntries(variants.map(({ name, box }) => [name, box.checked]));
    const rules = { rounds: Number(rounds.value), jokers: chosenJokers, ...chosenVariants };
    return { seats, rules, realDice: realDice.checked };
  }

  formElement.onchange = fitRows;
  formElement.onsubmit = async (event) => {
    event.preventDefault();
    const reason = await start(chosenGame());
    refusal.textContent = reason;
    if (!reason) dialog.close();
  };
  fitRows();
  fill(dialog, formElement);
  dialog.showModal();
}
