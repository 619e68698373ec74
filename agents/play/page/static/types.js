// The shapes of the data that the page is given. ../shapes.py declares the same shapes, and explains their keys.

/**
 * @typedef {{name: string, face: number, effect: string, inPlay: boolean}} Joker
 *
 * @typedef {object} Heading What stays the same through a game.
 * @property {string[]} names
 * @property {number[]} people
 * @property {string} summary
 * @property {string[]} rules
 * @property {number[]} oddSums
 * @property {[string, string][]} windows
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
 * @property {string[]} names
 * @property {number[]} dice
 * @property {"" | "bust" | "cancel"} fate
 * @property {boolean} live
 * @property {number[]} seen
 * @property {number} bust
 * @property {string[]} standings
 *
 * @typedef {object} Option A legal move.
 * @property {string} words
 * @property {number} [action]
 * @property {string} [effect]
 * @property {number | null} [share]
 * @property {number | null} [chance]
 * @property {boolean} [best]
 * @property {boolean} [played]
 *
 * @typedef {object} Step One stop in a review.
 * @property {number} scene
 * @property {string[]} lines
 * @property {string} [event]
 * @property {boolean} [isOwn]
 * @property {number} [seat]
 * @property {Option[]} [options]
 * @property {string[]} [takenBack]
 * @property {number[]} [luck]
 * @property {string} [mark]
 * @property {number} [cost]
 *
 * @typedef {{start: number, luck: number, skill: number, end: number, cost: number}} Total
 *
 * @typedef {object} ReviewData A game to step through.
 * @property {{title: string, report: string}} [origin]
 * @property {Heading} heading
 * @property {Scene[]} scenes
 * @property {Step[]} steps
 * @property {string[]} notes
 * @property {string} [judge]
 * @property {number[][]} [shares]
 * @property {Total[]} [totals]
 *
 * @typedef {{event: string, text: string}} LogEntry
 *
 * @typedef {{person?: string, agent?: string}} SeatHolder
 *
 * @typedef {object} Form The dialog for a new game.
 * @property {{name: string, strength: string, players: number | null}[]} agents
 * @property {{seats: [number, number], rounds: number, name: number}} limits
 * @property {SeatHolder[]} seats
 * @property {number} rounds
 * @property {{name: string, on: boolean}[]} jokers
 * @property {{name: string, words: string, on: boolean}[]} variants
 * @property {boolean} realDice
 *
 * @typedef {object} TableState All that a live table shows.
 * @property {number} version
 * @property {number} prompt
 * @property {string} after
 * @property {Heading} heading
 * @property {Scene} scene
 * @property {LogEntry[]} log
 * @property {number} newsFrom
 * @property {boolean} told
 * @property {"keep" | "throw" | "move" | "step" | "nothing"} waitsFor
 * @property {number} diceDue
 * @property {Option[]} options
 * @property {string | null} everyoneStays
 * @property {{name: string, text: string}[]} idleJokers
 * @property {boolean} isSealed
 * @property {string[]} notes
 * @property {string | null} warning
 * @property {boolean} canUndo
 * @property {boolean} hasTutor
 * @property {boolean} isPaused
 * @property {{players: string, progress: string}[]} games
 * @property {number} game
 * @property {ReviewData | null} review
 * @property {Form} form
 * @property {string | null} problem
 * @property {string} [saving]
 * @property {string} [saveFailure]
 * @property {string} [command]
 */

export {};
