"""A game as plain JSON data, and back. Reading checks everything that compiled code relies on."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec

from ..checks import InputError, explaining, one_of, whole_number
from ..core import CAP, JOKERS, MAX_ROUNDS, ODD_SUMS, PHASES, REROLL_HIGH, REROLL_LOW, STATE, THROW, State, States
from ..core.engine import ONLY_PASS, add_jokers, halvable, is_sealed, legal_actions, odd_bit, places_after
from ..json_data import as_json_data, check_version, converted
from .rules import Rules, new_states

SNAPSHOT_VERSION = 1
_DIE_NAMES = {REROLL_LOW: "low", REROLL_HIGH: "high"}
_Count = Annotated[int, msgspec.Meta(ge=0, le=100_000_000)]
_Points = Annotated[int, msgspec.Meta(ge=0, le=CAP)]
_Face = Annotated[int, msgspec.Meta(ge=1, le=6)]


class _Reroll(msgspec.Struct):
    die: Literal["low", "high"]
    polled_next: int


class _Snapshot(msgspec.Struct):
    """A snapshot's fields, which docs/formats.md explains. `from_snapshot` checks what depends on the rules."""

    version: int
    rules: dict[str, Any]
    phase: str
    round: int
    roller: int
    to_act: int | None
    dice: tuple[_Face, _Face] | None
    multiplier: Annotated[int, msgspec.Meta(ge=1, le=CAP)]
    odds_seen: list[Literal[3, 5, 7, 9, 11]]
    scores: list[Annotated[int, msgspec.Meta(ge=0, le=MAX_ROUNDS * CAP)]]
    stakes: list[_Points]
    banked: list[_Points]
    jokers: list[Annotated[list[_Count], msgspec.Meta(min_length=len(JOKERS), max_length=len(JOKERS))]]
    in_round: list[bool]
    passes: int
    reroll: _Reroll | None
    exit_locked: bool
    rolls: _Count
    rerolls: _Count
    leaving: list[bool] | None = None


def to_snapshot(rules: Rules, states: States) -> dict[str, Any]:
    """The first of these states as plain JSON data."""
    # One call turns all fields into Python's types, which is quicker than reading them one by one.
    state = dict(zip(STATE.names or (), states[0].item(), strict=True))
    players = rules.num_players
    phase = PHASES[state["phase"]]
    to_act = state["polled"] if state["phase"] < THROW else None
    dice = [state["low"], state["high"]] if state["low"] else None
    odds_seen = [total for total in ODD_SUMS if state["odds_seen"] & odd_bit(total)]
    passes = players - state["to_poll"] if phase in ("before_roll", "after_roll") else 0
    reroll = None
    if state["rerolling"]:
        reroll = {"die": _DIE_NAMES[state["rerolling"]], "polled_next": state["polled"]}
    snapshot = {
        "version": SNAPSHOT_VERSION,
        "rules": rules.to_dict(),
        "phase": phase,
        "round": state["round_number"],
        "roller": state["roller"],
        "to_act": to_act,
        "dice": dice,
        "multiplier": state["multiplier"],
        "odds_seen": odds_seen,
        "scores": state["scores"][:players].tolist(),
        "stakes": state["stakes"][:players].tolist(),
        "banked": state["banked"][:players].tolist(),
        "jokers": state["jokers"][:players].tolist(),
        "in_round": _seat_flags(state["in_round"], players),
        "passes": passes,
        "reroll": reroll,
        "exit_locked": state["exit_locked"],
        "rolls": state["rolls"],
        "rerolls": state["rerolls"],
    }
    if rules.sealed_exits:
        snapshot["leaving"] = _seat_flags(state["leaving"], players)
    return snapshot


def _seat_flags(bits: int, players: int) -> list[bool]:
    return [(bits >> seat) & 1 == 1 for seat in range(players)]


def _seat_bits(flags: list[bool]) -> int:
    return sum(is_set << seat for seat, is_set in enumerate(flags))


def from_snapshot(snapshot: Mapping[str, Any]) -> tuple[Rules, States]:
    """The rules of a snapshot, and its position as an array of one state. Raises `InputError` if it is damaged."""
    with explaining("bad snapshot"):
        data = converted(as_json_data(snapshot), dict[str, Any])
        check_version(data.get("version", SNAPSHOT_VERSION), "snapshot", SNAPSHOT_VERSION)
        given = converted(data, _Snapshot)
        rules = Rules.from_dict(given.rules)
        states = new_states(rules, 1)
        state = states[0]
        # Each step relies on the fields of `state` that the steps before it have filled.
        _read_seats(given, rules, state)
        _read_table(given, rules, state)
        _read_window(given, rules, state)
        _read_sealed_answers(given, state)
    return rules, states


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise InputError(problem)


def _read_seats(given: _Snapshot, rules: Rules, state: State) -> None:
    players = rules.num_players
    for key in ("scores", "stakes", "banked", "jokers", "in_round", "leaving"):
        entries = getattr(given, key)
        _require(entries is None or len(entries) == players, f"{key} must be a list of {players}")
    state.scores[:players] = given.scores
    state.stakes[:players] = given.stakes
    state.banked[:players] = given.banked
    state.in_round = _seat_bits(given.in_round)
    for seat, held in enumerate(given.jokers):
        for joker, count in enumerate(held):
            if count:
                _require(JOKERS[joker] in rules.jokers, f"the joker {JOKERS[joker]} is not in play")
                add_jokers(state, seat, joker, count)
        _require(given.in_round[seat] or not given.stakes[seat], f"seat {seat} is out but has a stake")
        points = given.scores[seat] + given.stakes[seat]
        _require(halvable(state, seat) <= points, f"seat {seat} has banked more than its score")


def _read_table(given: _Snapshot, rules: Rules, state: State) -> None:
    state.phase = PHASES.index(one_of("phase", given.phase, PHASES))
    state.round_number = whole_number("round", given.round, 0, rules.rounds - 1)
    state.roller = whole_number("roller", given.roller, 0, rules.num_players - 1)
    state.multiplier = given.multiplier
    state.exit_locked = given.exit_locked
    state.rolls = given.rolls
    state.rerolls = given.rerolls
    state.odds_seen = sum(odd_bit(total) for total in set(given.odds_seen))
    state.low, state.high = sorted(given.dice or (0, 0))
    _require(any(given.in_round) == (given.phase != "over"), "some seat is in until the game is over, then none")
    roller_may_be_out = given.phase in ("exit", "over") and not is_sealed(state)
    _require(roller_may_be_out or given.in_round[given.roller], "the roller is out of the round")


def _read_window(given: _Snapshot, rules: Rules, state: State) -> None:
    players = rules.num_players
    state.to_poll = players - whole_number("passes", given.passes, 0, players - 1)
    if given.reroll is not None:
        _require(given.phase == "throw", "reroll must be null unless a die is due")
        state.rerolling = REROLL_LOW if given.reroll.die == "low" else REROLL_HIGH
        state.polled = whole_number("polled_next", given.reroll.polled_next, 0, players - 1)
    has_rolled = given.phase == "after_roll" or given.reroll is not None
    _require(has_rolled == bool(given.dice), "dice lie on the table from a roll until it is resolved, and only then")
    _require(has_rolled or (given.multiplier == 1 and not given.exit_locked), "a multiplier or exit lock needs a roll")
    if state.phase >= THROW:
        _require(given.to_act is None, f"nobody is to act in the phase {given.phase!r}")
        return
    state.polled = whole_number("to_act", given.to_act, 0, players - 1)
    if given.phase == "exit":
        state.to_poll = players - places_after(state, state.roller, state.polled)
    state.legal = legal_actions(state, state.polled)
    _require(state.legal != ONLY_PASS, f"seat {state.polled} is to act but has no choice")


def _read_sealed_answers(given: _Snapshot, state: State) -> None:
    if given.leaving is None:
        return
    state.leaving = _seat_bits(given.leaving)
    for seat, leaves in enumerate(given.leaving):
        is_earlier = places_after(state, state.roller, seat) < places_after(state, state.roller, state.polled)
        has_answered = is_sealed(state) and given.in_round[seat] and is_earlier
        _require(has_answered or not leaves, f"seat {seat} is leaving, but has given no sealed answer")
