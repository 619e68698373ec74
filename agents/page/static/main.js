// The page is a saved review if it holds one, and else a table that its server holds.

/** @import { Review } from "twod/types.js" */
import { byId } from "twod/dom.js";
import { showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { joinTable } from "twod/table.js";

// A key presses the button that names it.
document.addEventListener("keydown", (event) => {
  const isTyping = document.querySelector("dialog[open]") || event.target instanceof HTMLSelectElement;
  const isHeld = event.repeat && !event.key.startsWith("Arrow");
  const isShortcut = (event.ctrlKey || event.altKey || event.metaKey) && !"[]".includes(event.key);
  if (isTyping || isHeld || isShortcut) return;
  const buttons = [...document.querySelectorAll("button")];
  const pressed = buttons.find((each) => each.ariaKeyShortcuts?.toLowerCase() === event.key.toLowerCase());
  if (pressed?.checkVisibility()) {
    event.preventDefault();
    pressed.click();
  }
});

/** @type {Review | null} */
const saved = JSON.parse(byId("saved-review").textContent);
if (saved) {
  offerRules(saved.heading);
  showReview(saved, 0);
} else {
  joinTable();
}
