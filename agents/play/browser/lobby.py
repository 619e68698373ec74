"""Setting up the games that the page asks for. The page chooses among offered agents, and can name no file or code."""

import dataclasses
from typing import Any

from twod_env import JOKERS, InputError, Replay, Rules
from twod_env.checks import brief, flag, one_of, whole_number
from twod_env.core import MAX_PLAYERS, MAX_ROUNDS, MIN_PLAYERS
from twod_env.game import Stream, root_key
from twod_env.records import VARIANT_WORDS

from ...loading.built_in import BASELINES, SHIPPED
from ...solver.solvable import is_solvable
from ..game import TableGame
from ..page.shapes import Form, OfferedAgent
from ..review_data import without_sealed_answers
from ..seating import DEFAULT_NAME, Loader, default_opponent, judge_for, seat_players

_LONGEST_NAME = 40
_STRENGTHS = {
    "champion": "the strongest",
    "ppo-2p": "strong, for 2 players",
    "ppo-3p": "strong, for 3 players",
    "ppo-4p": "strong, for 4 players",
    "ppo-nojokers": "strong without jokers",
    "tactician": "medium",
    "odds": "easy, plays no jokers",
    "hold20": "easy, banks at 20",
    "random": "the weakest",
    "rollout": "fairly strong",
    "perfect": "flawless, for 2 without jokers",
}


class Lobby:
    """Sets up each game after the first, which the command line described.

    The agents on offer are the built-in agents and those of the first game.
    """

    def __init__(self, first_table: TableGame, seed: int, loader: Loader) -> None:
        self._first_table = first_table
        self._seed = seed
        self._loader = loader
        self._game_count = 0
        policies = [name for name in SHIPPED if name.startswith("ppo-")]
        built_in = ["champion", *policies, *reversed(BASELINES), "rollout", "perfect"]
        from_command_line = [agent.name for agent in first_table.seating.agents.values()]
        # For each agent on offer, by its spelling: the number of players that it needs, or None if any will do.
        self._offered = {spelling: self._players_needed(spelling) for spelling in built_in + from_command_line}

    def _players_needed(self, spelling: str) -> int | None:
        agent = self._loader.spec(spelling).ready_made
        if agent is None or agent.rules is None or agent.plays_any_size:
            return None
        return agent.rules.num_players

    def form(self, table: TableGame) -> Form:
        """The dialog for a new game, filled in with the choices of this table's game."""
        record = table.seating.record
        rule_fields = dataclasses.asdict(record.rules)
        agents: list[OfferedAgent] = [
            {"name": name, "strength": _STRENGTHS.get(name, ""), "players": players}
            for name, players in self._offered.items()
        ]
        seats = []
        for seat, name in enumerate(record.names):
            kind = "person" if seat in record.people else "agent"
            seats.append({kind: name})
        return {
            "agents": agents,
            "limits": {"seats": [MIN_PLAYERS, MAX_PLAYERS], "rounds": MAX_ROUNDS, "name": _LONGEST_NAME},
            "seats": seats,
            "rounds": record.rules.rounds,
            "jokers": [{"name": name, "on": name in record.rules.jokers} for name in JOKERS],
            "variants": [
                {"name": name, "words": words, "on": rule_fields[name]} for name, words in VARIANT_WORDS.items()
            ],
            "realDice": table.real_dice,
        }

    def new_game(self, seats: Any, rule_fields: Any, real_dice: Any) -> TableGame:
        """Start a game from the form as the page sent it, which has not been checked yet.

        Each of the `seats` must be {"person": name} or {"agent": spelling}.
        """
        has_seats = isinstance(seats, list) and all(isinstance(holder, dict) for holder in seats)
        if not has_seats or not isinstance(rule_fields, dict):
            raise InputError("a new game needs a list of seats, and rules")
        rules = Rules.from_dict({**rule_fields, "num_players": len(seats)})
        people = {}
        spellings = {}
        for seat, holder in enumerate(seats):
            if "person" in holder:
                people[seat] = _checked_name(holder["person"])
            else:
                spellings[seat] = holder.get("agent")
        return self._set_up(Replay(rules, ()), people, spellings, flag("real dice", real_dice))

    def play_on(self, finished: TableGame, move_count: Any) -> TableGame:
        """Start a game, with new dice, from the position after so many moves of a finished game.

        If only agents played that game, a person takes over the seat that is to decide or to roll.
        """
        whole_game = finished.record()
        move_count = whole_number("the move", move_count, 0, len(whole_game.moves) - 1)
        record = whole_game.up_to(move_count)
        position = record.game().snapshot()
        seat_to_act = position["to_act"]

        people = {seat: record.names[seat] for seat in record.people}
        if not people:
            taken_seat = position["roller"] if seat_to_act is None else seat_to_act
            people[taken_seat] = DEFAULT_NAME
        if seat_to_act in record.people:  # The person's first try at this decision counts as taken back.
            first_try = (move_count, whole_game.moves[move_count])
            record = dataclasses.replace(record, taken_back=(*record.taken_back, first_try))

        spellings = {}
        for seat in range(record.rules.num_players):
            if seat not in people:
                agent = finished.seating.agents.get(seat)
                spellings[seat] = default_opponent(record.rules) if agent is None else agent.name
        return self._set_up(without_sealed_answers(record), people, spellings, finished.real_dice)

    def _set_up(self, record: Replay, people: dict[int, str], spellings: dict[int, Any], real_dice: bool) -> TableGame:
        """Check the agents, and start the game with a seed of its own. `people` and `spellings` are keyed by seat."""
        for spelling in spellings.values():
            one_of("agent", spelling, self._offered)
        for spelling in spellings.values():
            self._check_agent_fits(spelling, record.rules)
        self._game_count += 1
        seed = root_key(self._seed, Stream.DICE, self._game_count)

        judge = self._first_table.judge
        resume_flags = self._first_table.resume_flags
        if record.rules != self._first_table.rules:  # The command line's judge was chosen for other rules.
            judge = judge_for(record.rules, None, self._loader)
            resume_flags = [word for word in resume_flags if not word.startswith("--judge")]
        seating = seat_players(record, people, spellings, seed, self._loader)
        return TableGame(seating, seed, judge, real_dice, resume_flags)

    def _check_agent_fits(self, spelling: str, rules: Rules) -> None:
        """Refuse an agent that cannot play these rules. Loading would too, but with advice for a command line."""
        players_needed = self._offered[spelling]
        if players_needed is not None and players_needed != rules.num_players:
            raise InputError(f"{spelling} needs {players_needed} players")
        if spelling == "perfect" and not is_solvable(rules):
            raise InputError("perfect needs 2 players and no jokers")


def _checked_name(name: object) -> str:
    if not isinstance(name, str) or len(name) > _LONGEST_NAME:
        raise InputError(f"a name must be text of up to {_LONGEST_NAME} characters, not {brief(name)}")
    return name.strip() or DEFAULT_NAME
