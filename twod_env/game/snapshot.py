"""A game as plain JSON data, and back. Reading checks everything that compiled code relies on."""

from collections.abc import Mapping
from typing import Any

from ..checks import InputError, brief, check_version, flag, one_of, whole_number
from ..core import (
    AFTER_ROLL,
    BEFORE_ROLL,
    CAP,
    EXIT,
    JOKERS,
    MAX_ROUNDS,
    ODD_SUMS,
    OVER,
    PHASES,
    REROLL_HIGH,
    REROLL_LOW,
    STATE,
    THROW,
    State,
    States,
    busts,
    halvable,
    is_in,
    is_sealed,
    legal_actions,
    places_after,
)
from ..core.engine import ONLY_PASS, add_jokers, odd_bit
from .rules import Rules, new_states

SNAPSHOT_VERSION = 1
_MAX_COUNT = 100_000_000
_DIE_NAMES = {REROLL_LOW: "low", REROLL_HIGH: "high"}


def to_snapshot(rules: Rules, states: States) -> dict[str, Any]:
    state = dict(zip(STATE.names or (), states[0].item(), strict=True))
    players, phase, rerolling = rules.num_players, state["phase"], state["rerolling"]
    return {
        "version": SNAPSHOT_VERSION,
        "rules": rules.to_dict(),
        "phase": PHASES[phase],
        "round": state["round_number"],
        "roller": state["roller"],
        "to_act": state["polled"] if phase < THROW else None,
        "dice": [state["low"], state["high"]] if state["low"] else None,
        "multiplier": state["multiplier"],
        "odds_seen": [total for total in ODD_SUMS if busts(state["odds_seen"], total)],
        **{key: state[key][:players].tolist() for key in ("scores", "stakes", "banked", "jokers")},
        "in_round": _flags(state["in_round"], players),
        "passes": players - state["to_poll"] if phase in (BEFORE_ROLL, AFTER_ROLL) else 0,
        "reroll": {"die": _DIE_NAMES[rerolling], "polled_next": state["polled"]} if rerolling else None,
        **{key: state[key] for key in ("exit_locked", "rolls", "rerolls")},
        **({"leaving": _flags(state["leaving"], players)} if rules.sealed_exits else {}),
    }


def _flags(bits: int, players: int) -> list[bool]:
    return [bits >> seat & 1 == 1 for seat in range(players)]


def _bits(name: str, flags: object, players: int) -> int:
    return sum(flag(name, each) << seat for seat, each in enumerate(_entries(name, flags, players)))


def from_snapshot(snapshot: Mapping[str, Any]) -> tuple[Rules, States]:
    try:
        if not isinstance(snapshot, Mapping):
            raise InputError(f"it must be a mapping, not {brief(snapshot)}")
        check_version(snapshot["version"], "snapshot", SNAPSHOT_VERSION)
        rules = Rules.from_dict(snapshot["rules"])
        states = new_states(rules, 1)
        _read_seats(snapshot, rules, states[0])
        _read_table(snapshot, rules, states[0])
        _read_window(snapshot, rules, states[0])
        _read_answers(snapshot, rules, states[0])
    except KeyError as error:
        raise InputError(f"bad snapshot: the key {error} is missing") from None
    except InputError as error:
        raise InputError(f"bad snapshot: {error}") from None
    return rules, states


def _entries(name: str, value: object, count: int) -> list[Any]:
    if not isinstance(value, list | tuple) or len(value) != count:
        raise InputError(f"{name} must be a list of {count}, not {brief(value)}")
    return list(value)


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise InputError(otherwise)


def _read_seats(snapshot: Mapping[str, Any], rules: Rules, state: State) -> None:
    players = rules.num_players
    for key, most in (("scores", MAX_ROUNDS * CAP), ("stakes", CAP), ("banked", CAP)):
        state[key][:players] = [whole_number(key, v, 0, most) for v in _entries(key, snapshot[key], players)]
    state.in_round = _bits("in_round", snapshot["in_round"], players)
    for seat, held in enumerate(_entries("jokers", snapshot["jokers"], players)):
        for joker, count in enumerate(_entries("a seat's jokers", held, len(JOKERS))):
            add_jokers(state, seat, joker, whole_number("a joker count", count, 0, _MAX_COUNT))
            _require(not count or JOKERS[joker] in rules.jokers, f"the joker {JOKERS[joker]} is not in play")
        _require(is_in(state, seat) or not state.stakes[seat], f"seat {seat} is out but has a stake")
        _require(
            halvable(state, seat) <= state.scores[seat] + state.stakes[seat],
            f"seat {seat} has banked more than its score",
        )


def _read_table(snapshot: Mapping[str, Any], rules: Rules, state: State) -> None:
    state.phase = PHASES.index(one_of("phase", snapshot["phase"], PHASES))
    state.round_number = whole_number("round", snapshot["round"], 0, rules.rounds - 1)
    state.roller = whole_number("roller", snapshot["roller"], 0, rules.num_players - 1)
    state.multiplier = whole_number("multiplier", snapshot["multiplier"], 1, CAP)
    state.rolls = whole_number("rolls", snapshot["rolls"], 0, _MAX_COUNT)
    state.rerolls = whole_number("rerolls", snapshot["rerolls"], 0, _MAX_COUNT)
    state.exit_locked = flag("exit_locked", snapshot["exit_locked"])
    _require(isinstance(snapshot["odds_seen"], list | tuple), "odds_seen must be a list")
    for total in snapshot["odds_seen"]:
        _require(whole_number("an odd sum", total, 3, 11) % 2, f"odds_seen holds the even sum {total}")
        state.odds_seen |= odd_bit(total)
    if snapshot["dice"] is not None:
        state.low, state.high = sorted(whole_number("a die", v, 1, 6) for v in _entries("dice", snapshot["dice"], 2))
    _require((state.in_round != 0) == (state.phase != OVER), "some seat is in until the game is over, then none")
    may_be_out = state.phase in (EXIT, OVER) and not is_sealed(state)
    _require(may_be_out or is_in(state, state.roller), "the roller is out of the round")


def _read_window(snapshot: Mapping[str, Any], rules: Rules, state: State) -> None:
    players, reroll = rules.num_players, snapshot["reroll"]
    state.to_poll = players - whole_number("passes", snapshot["passes"], 0, players - 1)
    if reroll is not None:
        _require(state.phase == THROW and isinstance(reroll, Mapping), "reroll must be null unless a die is due")
        state.rerolling = REROLL_LOW if one_of("die", reroll["die"], ("low", "high")) == "low" else REROLL_HIGH
        state.polled = whole_number("polled_next", reroll["polled_next"], 0, players - 1)
    rolled = state.phase == AFTER_ROLL or reroll is not None
    _require(rolled == (state.low > 0), "dice lie on the table from a roll until it is resolved, and only then")
    _require(rolled or (state.multiplier == 1 and not state.exit_locked), "a multiplier or exit lock needs a roll")
    if state.phase >= THROW:
        _require(snapshot["to_act"] is None, f"nobody is to act in the phase {snapshot['phase']!r}")
        return
    state.polled = whole_number("to_act", snapshot["to_act"], 0, players - 1)
    if state.phase == EXIT:
        state.to_poll = players - places_after(state, state.roller, state.polled)
    state.legal = legal_actions(state, state.polled)
    _require(state.legal != ONLY_PASS, f"seat {state.polled} is to act but has no choice")


def _read_answers(snapshot: Mapping[str, Any], rules: Rules, state: State) -> None:
    players = rules.num_players
    state.leaving = leaving = _bits("leaving", snapshot.get("leaving", [False] * players), players)
    for seat in range(players):
        is_earlier = places_after(state, state.roller, seat) < places_after(state, state.roller, state.polled)
        has_answered = is_sealed(state) and is_in(state, seat) and is_earlier
        _require(has_answered or not leaving >> seat & 1, f"seat {seat} is leaving, but has given no sealed answer")
