// Talks to the server that holds the game.

/** @import { TableState } from "twod/types.js" */

const POLL_MS = 500;
const POLL_WHEN_GONE_MS = 2000;
const RETRY_MS = 250;
// The server counts as gone once requests have failed for this long.
const GONE_AFTER_MS = 2500;
// A person still means these commands even if the agents have played on since the press.
const TIMELESS_COMMANDS = ["new", "open", "undo", "pause", "play", "save"];
const FORBIDDEN = 403;

/** @param {number} milliseconds */
const wait = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Connection {
  /** @type {TableState | undefined} The newest state that the server has sent. */
  state;
  isGone = false;
  /** Whether another server has taken the place of this page's own. It has another token, and refuses the page. */
  isRestarted = false;
  /** @type {number | undefined} */
  #failingSince;
  #onChange;

  /** @param {() => void} onChange Is called with each new state, and when the server goes or comes back. */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** Asks for the state for ever. This finds another tab's moves, a slow agent's answer, and a server that is gone. */
  async poll() {
    for (;;) {
      await this.#request("state");
      await wait(this.isGone ? POLL_WHEN_GONE_MS : POLL_MS);
    }
  }

  /**
   * Sends a command until it has been carried out or has become pointless.
   *
   * A request may be dropped, or find the server busy with a hint or an agent. Repeating it is safe: a command carries
   * the version of the state that it is meant for, and the server ignores it for any other version.
   * @param {string} kind
   * @param {object} [details]
   */
  async send(kind, details) {
    const before = this.state;
    while (this.#needsSending(kind, before)) {
      await this.#request("command", { do: kind, version: this.state?.version, ...details });
      if (this.#needsSending(kind, before)) await wait(RETRY_MS);
    }
  }

  /**
   * @param {string} kind
   * @param {TableState | undefined} before The state in which the command was given.
   */
  #needsSending(kind, before) {
    const now = this.state;
    const wasCarriedOut = now?.version !== before?.version && now?.after === kind;
    if (wasCarriedOut || this.isGone) return false;
    const isSameQuestion = now?.prompt === before?.prompt;
    return isSameQuestion || TIMELESS_COMMANDS.includes(kind);
  }

  /**
   * Makes one request, and reports any change that its answer or its failure brings.
   * @param {string} route
   * @param {object} [command]
   */
  async #request(route, command) {
    const wasRestarted = this.isRestarted;
    const state = await this.#fetchState(route, command);
    const hasFailedForLong = this.#failingSince !== undefined && Date.now() - this.#failingSince > GONE_AFTER_MS;
    const isGone = hasFailedForLong || this.isRestarted;
    const isNewer = state !== undefined && state.version > (this.state?.version ?? -1);
    if (!isNewer && isGone === this.isGone && wasRestarted === this.isRestarted) return;
    if (isNewer) this.state = state;
    this.isGone = isGone;
    this.#onChange();
  }

  /**
   * @param {string} route
   * @param {object} [command]
   * @returns {Promise<TableState | undefined>} Nothing if the request failed, or if the state is the one last seen.
   */
  async #fetchState(route, command) {
    const url = `${route}${location.search}&seen=${this.state?.version}`;
    const options = command ? { method: "POST", body: JSON.stringify(command) } : undefined;
    try {
      const answer = await fetch(url, options);
      this.isRestarted = answer.status === FORBIDDEN;
      if (!answer.ok) throw new Error(answer.statusText);
      const state = answer.status === 204 ? undefined : await answer.json();
      this.#failingSince = undefined;
      return state;
    } catch {
      this.#failingSince ??= Date.now();
      return undefined;
    }
  }
}
