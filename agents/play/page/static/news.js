// Shows on the table itself all that has happened since the person's last move, and the whole game in the log.

/** @import { LogEntry } from "twod/types.js" */
import { jokerSign } from "twod/art.js";
import { byId, fill, html } from "twod/dom.js";

/**
 * Whether an event is a bust, a bank or a joker. Those are worth a longer look than a plain roll or a pass.
 * @param {string | undefined} event
 */
export const isNotable = (event) => Boolean(event) && event !== "roll";

/**
 * The small picture that marks a notable event.
 * @param {string | undefined} event
 */
export function badge(event = "") {
  if (!isNotable(event)) return null;
  const word = { bust: "Bust", bank: "Bank" }[event];
  return word ? html("span", { class: `badge ${event}`, "aria-hidden": "true" }, word) : jokerSign(event);
}

/**
 * Draws the news. If it is too long for its box, the box shows the newest lines and can be scrolled.
 * @param {LogEntry[]} entries
 */
export function drawNews(entries) {
  const items = joinedIntoLines(entries).map(({ event, text }) =>
    html("li", { "data-event": event }, badge(event), html("span", {}, text)),
  );
  const news = fill(byId("news"), ...items);
  news.onscroll = () => news.classList.toggle("has-earlier", news.scrollTop > 0);
  showNewestOfNews();
}

function showNewestOfNews() {
  const news = byId("news");
  news.scrollTop = news.scrollHeight;
}

/** Keeps the newest lines of the news and of the log in view when their boxes change size, as when a phone turns. */
export function keepNewestInView() {
  new ResizeObserver(showNewestOfNews).observe(byId("news"));
  new ResizeObserver(showNewestOfLog).observe(byId("log"));
}

/**
 * Saves room by letting a plain pass go on in the line of the roll or the pass before it.
 * @param {LogEntry[]} entries
 */
function joinedIntoLines(entries) {
  /** @type {LogEntry[]} */
  const lines = [];
  for (const entry of entries) {
    const line = lines.at(-1);
    if (line && !entry.event && !isNotable(line.event)) {
      line.text += ` ${entry.text}`;
    } else {
      lines.push({ ...entry });
    }
  }
  return lines;
}

/**
 * Adds only the new entries to the log, so that a screen reader says only those.
 * @param {LogEntry[]} entries
 */
export function drawLog(entries) {
  const log = byId("log");
  const continuesShownLog = [...log.children].every((shown, index) => shown.textContent === entries[index]?.text);
  if (!continuesShownLog) log.replaceChildren();
  const newEntries = entries.slice(log.children.length);
  log.append(...newEntries.map(({ text }) => html("p", {}, text)));
  showNewestOfLog();
}

/** Scrolls the log to its newest line, which a phone shows at the top and a larger screen at the bottom. */
function showNewestOfLog() {
  const log = byId("log");
  const newest = log.lastElementChild;
  if (newest) log.scrollTop += newest.getBoundingClientRect().top - log.getBoundingClientRect().top;
}
