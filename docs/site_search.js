// This runs in the search's worker, ahead of the theme's own code. It tidies each query, and reorders the results.

// The theme's numbers for its kinds of message.
const QUERY = 2;
const RESULT = 3;
// The theme counts a match in a heading 1,000 times. So without a penalty, one word in a heading beats an answer that
// has all the words, and "Play in the terminal" answers a question about a loss term.
const PENALTY = 0.03;
const WORD_ENDINGS = ["", "s", "es", "d", "ed", "ing"];

let typedQuery = "";

/** Give the words of the query that are worth searching for. */
function queryWords() {
  // The theme would read a word after a dash as a word to leave out. The indexed text has lost its dashes too.
  const words = typedQuery.split(/[\s?-]+/).filter((word) => word !== "");
  // Each word matches all that begin with it, so the "a" of "add a loss term" would match "agent" and "action".
  const tellingWords = words.filter((word) => lunr.stopWordFilter(word));
  return tellingWords.length > 0 ? tellingWords : words;
}

/** Count the query's words that a section lacks, and the words of its heading that only begin like the query's. */
function countFlaws(section) {
  const missingWords = Object.values(section.terms).filter((isFound) => !isFound);
  const wholeWords = queryWords().flatMap((word) => WORD_ENDINGS.map((ending) => word + ending));
  const headingMatches = section.title.toLowerCase().match(/(?<=<mark>)\w+/g) ?? [];
  const partialMatches = headingMatches.filter((word) => !wholeWords.includes(word));
  return missingWords.length + partialMatches.length;
}

/** Say whether the query is a flag, such as "--seed" or "no-open", and the section is that flag's entry. */
function isEntryOfQueriedFlag(section) {
  const flag = typedQuery.replace(/^-*/, "--");
  const names = section.title.replace(/<[^>]*>/g, "").split(", ");
  return typedQuery.includes("-") && names.includes(flag);
}

/** Change the scores, and sort by them. Each page is a list of its sections, from best to worst. */
function reorder(pages) {
  const bestScore = pages[0]?.[0].score;
  for (const sections of pages) {
    for (const section of sections) {
      section.score *= PENALTY ** countFlaws(section);
      if (isEntryOfQueriedFlag(section)) {
        section.score += bestScore;
      }
    }
    sections.sort((a, b) => b.score - a.score);
  }
  pages.sort((a, b) => b[0].score - a[0].score);
}

addEventListener("message", ({ data: message }) => {
  if (message.type === QUERY) {
    typedQuery = message.data.trim().toLowerCase();
    message.data = queryWords().join(" ");
  }
});

const postToPage = self.postMessage.bind(self);
self.postMessage = (message) => {
  if (message.type === RESULT) {
    reorder(message.data.items);
  }
  postToPage(message);
};
