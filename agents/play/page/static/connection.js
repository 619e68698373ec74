// Talks to the server that holds the game.

/** @import { State } from "twod/types.js" */

// All in milliseconds.
const POLL = 500;
const RETRY = 250;
const PATIENCE = 2500;
// These are meant whatever the agents have played since the press.
const AT_ANY_TIME = ["new", "open", "undo"];

/** @param {number} milliseconds */
const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Connection {
  /** @type {State | undefined} */
  state;
  isGone = false;
  /** @type {number | undefined} */
  #failingSince;
  #changed;

  /** @param {() => void} changed Called with each new state, and when the server goes or comes back. */
  constructor(changed) {
    this.#changed = changed;
  }

  /** Polling finds another tab's moves, a slow agent's answer, and that the server has gone. */
  async poll() {
    for (;;) {
      await this.#ask("state");
      await wait(this.isGone ? 10 * POLL : POLL);
    }
  }

  /**
   * A request may be dropped, or find the server busy with a hint or an agent. So a command is sent until it has been
   * answered or its prompt has passed. The server plays it once, since it carries the version that it is meant for.
   * @param {string} kind
   * @param {object} [given]
   */
  async send(kind, given) {
    const before = this.state;
    const isSettled = () => {
      const now = this.state;
      if (this.isGone || (now?.version !== before?.version && now?.after === kind)) return true;
      return !AT_ANY_TIME.includes(kind) && now?.prompt !== before?.prompt;
    };
    while (!isSettled()) {
      await this.#ask("command", { do: kind, version: this.state?.version, ...given });
      if (!isSettled()) await wait(RETRY);
    }
  }

  /**
   * @param {string} route
   * @param {object} [command]
   */
  async #ask(route, command) {
    const url = `${route}${location.search}&seen=${this.state?.version}`;
    /** @type {State | undefined} */
    let next;
    try {
      const answer = await fetch(url, command && { method: "POST", body: JSON.stringify(command) });
      if (!answer.ok) throw new Error(answer.statusText);
      if (answer.status !== 204) next = await answer.json();
      this.#failingSince = undefined;
    } catch {
      this.#failingSince ??= Date.now();
    }
    const isGone = Date.now() - (this.#failingSince ?? Infinity) > PATIENCE;
    const isNew = next !== undefined && next.version > (this.state?.version ?? -1);
    if (!isNew && isGone === this.isGone) return;
    if (isNew) this.state = next;
    this.isGone = isGone;
    this.#changed();
  }
}
