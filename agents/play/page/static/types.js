// The shapes of the data that document.py, review_page.py and table/browser/ send.

/**
 * @typedef {{name: string, face: number, effect: string, inPlay: boolean}} Joker
 *
 * @typedef {object} Heading What stays the same through a game.
 * @property {string[]} names
 * @property {number[]} people
 * @property {string} summary
 * @property {string[]} rules
 * @property {number[]} oddSums
 * @property {[string, string][]} windows Each step of a turn: its phase and its name.
 * @property {Joker[]} jokers
 *
 * @typedef {object} Scene The table at one moment.
 * @property {string} phase
 * @property {number} roller
 * @property {number[]} scores
 * @property {number[]} stakes
 * @property {number[][]} jokers
 * @property {number} multiplier
 * @property {string} round
 * @property {string} turn
 * @property {number | null} toAct
 * @property {string[]} names Of those who hold the seats at this moment.
 * @property {number[]} dice
 * @property {"" | "bust" | "cancel"} fate How their roll ended.
 * @property {boolean} live Whether the dice have yet to take effect.
 * @property {number[]} seen
 * @property {number} bust The rolls, of 36, that would bust.
 * @property {string[]} standings
 *
 * @typedef {object} Option A legal move.
 * @property {string} words
 * @property {number} [action]
 * @property {string} [effect]
 * @property {number | null} [share] The chance of winning after it.
 * @property {number | null} [chance] The chance that a policy plays it.
 * @property {boolean} [best]
 * @property {boolean} [played]
 *
 * @typedef {object} Step A move in a review.
 * @property {number} scene
 * @property {string[]} lines
 * @property {string} [event]
 * @property {boolean} [isOwn] Whether a mistake was made by one of the people.
 * @property {number} [seat]
 * @property {Option[]} [options]
 * @property {string[]} [takenBack]
 * @property {number[]} [luck]
 * @property {string} [mark]
 * @property {number} [cost]
 *
 * @typedef {{start: number, luck: number, skill: number, end: number, cost: number}} Total
 *
 * @typedef {object} Review
 * @property {Heading} heading
 * @property {Scene[]} scenes
 * @property {Step[]} steps
 * @property {string[]} notes
 * @property {string} [judge]
 * @property {number[][]} [shares] For each scene, each seat's chance of winning.
 * @property {Total[]} [totals]
 *
 * @typedef {{event: string, text: string}} Entry A line of the log. Its event is bust, bank, roll, a joker or empty.
 *
 * @typedef {{person?: string, agent?: string}} Sitter
 *
 * @typedef {object} Form What a new game may be.
 * @property {{name: string, players: number | null}[]} agents
 * @property {{seats: [number, number], rounds: number, name: number}} limits
 * @property {Sitter[]} seats
 * @property {number} rounds
 * @property {{name: string, on: boolean}[]} jokers
 * @property {{name: string, words: string, on: boolean}[]} variants
 * @property {boolean} realDice
 *
 * @typedef {object} State The served table.
 * @property {number} version
 * @property {number} prompt As `version`, but a hint does not change it.
 * @property {string} after The command that led here.
 * @property {Heading} heading
 * @property {Scene} scene
 * @property {Entry[]} log
 * @property {boolean} told Whether the last move added to the log.
 * @property {"keep" | "throw" | "move" | "step" | "nothing"} waitsFor
 * @property {number} diceDue
 * @property {Option[]} options
 * @property {string[]} notes
 * @property {string | null} warning
 * @property {boolean} canUndo
 * @property {boolean} hasTutor
 * @property {string[]} games Where each game at this table stands.
 * @property {number} game
 * @property {Review | null} review
 * @property {Form} form
 * @property {string | null} problem
 * @property {string} [saving]
 * @property {string} [command] What opens the saved game again.
 */

export {};
