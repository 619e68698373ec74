"""The shapes of the JSON data that the page is given. static/types.js declares the same shapes for the scripts."""

from typing import Any, NotRequired, TypedDict

# What the page posts. `do` names the kind of command, and its other keys are checked by the code that reads them.
Command = dict[str, Any]


class Joker(TypedDict):
    name: str
    face: int  # A double of this face earns the joker.
    effect: str
    inPlay: bool


class Heading(TypedDict):
    """What stays the same through a game."""

    names: list[str]
    people: list[int]  # The seats that people hold.
    summary: str  # The rules in one line.
    rules: list[str]  # The rules in paragraphs.
    oddSums: list[int]
    windows: list[tuple[str, str]]  # The phase and the label of each step of a turn.
    jokers: list[Joker]


class Scene(TypedDict):
    """The table at one moment."""

    phase: str
    roller: int
    scores: list[int]
    stakes: list[int]
    jokers: list[list[int]]  # How many of each joker each seat holds.
    multiplier: int
    round: str  # The round in words.
    turn: str  # What the game waits for, in words.
    toAct: int | None
    names: list[str]  # Who holds each seat at this moment.
    dice: list[int]  # The last dice thrown, with 0 for a blank die.
    fate: str  # "bust" or "cancel" if that is how the last roll ended, and else "".
    live: bool  # Whether the dice have yet to take effect.
    seen: list[int]  # The odd sums that have come up in this round.
    bust: int  # How many of the 36 rolls would bust.
    standings: list[str]  # For each seat, "in" or "out" of the round, and at the end "won" or "lost".


class Option(TypedDict):
    """A legal move, on a button of the table or in a list of a review."""

    words: str
    action: NotRequired[int]
    effect: NotRequired[str]
    played: NotRequired[bool]
    share: NotRequired[float | None]  # The mover's chance of winning after this move.
    best: NotRequired[bool]
    chance: NotRequired[float | None]  # The probability that the agent to act plays this move.


class Step(TypedDict):
    """One stop in a review. A decision is shown in the scene before it, and a throw in the scene after it."""

    scene: int  # An index into the review's scenes.
    lines: list[str]
    event: NotRequired[str]
    luck: NotRequired[list[float]]  # For a throw: how much it changed each seat's chance.
    seat: NotRequired[int]  # This key and those below are for a decision.
    options: NotRequired[list[Option]]
    takenBack: NotRequired[list[str]]
    mark: NotRequired[str]  # "mistake" or "blunder". Only a marked step has `cost` and `isOwn`.
    cost: NotRequired[float]
    isOwn: NotRequired[bool]  # Whether the mistake was made by the person who holds the seat now.


class Total(TypedDict):
    """One seat's chance of winning over a whole game, where start + luck + skill = end."""

    start: float
    luck: float
    skill: float
    end: float
    cost: float  # What the seat's own moves cost, compared with the best moves.


class Origin(TypedDict):
    """Where the game on a page of a report comes from."""

    title: str
    report: str  # The name of the report's file, which lies beside the page.


class ReviewData(TypedDict):
    """A game to step through. Without a judge, the last three keys are missing."""

    heading: Heading
    scenes: list[Scene]  # One for the start, and one after each move.
    steps: list[Step]
    notes: list[str]
    origin: NotRequired[Origin]
    judge: NotRequired[str]
    shares: NotRequired[list[list[float]]]  # For each scene, each seat's chance of winning.
    totals: NotRequired[list[Total]]


class LogEntry(TypedDict):
    event: str  # "bust", "bank", "roll", a joker's name, or "".
    text: str


class IdleJoker(TypedDict):
    name: str
    text: str  # Why the person to act cannot play the joker now.


class ListedGame(TypedDict):
    players: str  # Who plays, in words.
    progress: str  # The round in words, or "over".


class OfferedAgent(TypedDict):
    name: str
    strength: str  # How well the agent plays, in words, or "" if that is not known.
    players: int | None  # The only number of players that the agent can play with, if it is limited to one.


class Limits(TypedDict):
    seats: list[int]  # The fewest and the most.
    rounds: int
    name: int  # The most characters in a person's name.


class JokerChoice(TypedDict):
    name: str
    on: bool


class VariantChoice(TypedDict):
    name: str
    words: str
    on: bool


class Form(TypedDict):
    """The dialog for a new game: what may be chosen, filled in with the choices of the present game."""

    agents: list[OfferedAgent]
    limits: Limits
    seats: list[dict[str, str]]  # For each seat, {"person": name} or {"agent": spelling}.
    rounds: int
    jokers: list[JokerChoice]
    variants: list[VariantChoice]
    realDice: bool


class GameState(TypedDict):
    """The part of a live table's state that describes the present game."""

    heading: Heading
    scene: Scene
    log: list[LogEntry]
    newsFrom: int  # The index of the first entry of the log that is still news.
    told: bool  # Whether the last move added to the log. A pass in a joker window does not.
    waitsFor: str  # The kind of command that moves the game on, or "nothing".
    diceDue: int
    options: list[Option]
    everyoneStays: str | None  # What "everyone stays" would do, if it is offered.
    idleJokers: list[IdleJoker]
    isSealed: bool  # Whether the answer that is asked for stays secret for now.
    notes: list[str]
    warning: str | None  # The tutor's warning about the move that was just chosen.
    canUndo: bool
    hasTutor: bool
    review: ReviewData | None


class TableState(GameState):
    """All that the page of a live table shows."""

    version: int  # It rises by one with each command.
    prompt: int  # The version at which the present question was put. A hint or a save does not change it.
    after: str  # The kind of the last command.
    problem: str | None  # Why the last command failed.
    form: Form
    isPaused: bool
    games: list[ListedGame]  # All the games at this table.
    game: int  # The index of the present game in `games`.
    saving: NotRequired[str]  # Where the game was saved.
    saveFailure: NotRequired[str]  # In place of `saving`: why the game could not be saved, and what its file holds.
    command: NotRequired[str]  # The shell command that opens the game again, if a file holds it.
