// The entry point. The page shows a saved review if it holds one, and else the live table of its server.

/** @import { ReviewData } from "twod/types.js" */
import { byId } from "twod/dom.js";
import { pressByKey } from "twod/presses.js";
import { showReview } from "twod/review.js";
import { offerRules } from "twod/rules.js";
import { joinTable } from "twod/table.js";

document.addEventListener("keydown", pressByKey);

/** @type {ReviewData | null} */
const saved = JSON.parse(byId("saved-review").textContent);
if (saved) {
  offerRules(saved.heading);
  showReview(saved, 0, "saved");
} else {
  joinTable();
}
