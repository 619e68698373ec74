"""Which member of a mixture plays a seat at the table. The saved game names that member, so it plays to the end."""

from collections.abc import Mapping

from twod_env import Game, InputError
from twod_env.envs import NOBODY, GameHolders
from twod_env.game import Agent

from .seating import Seating


def draw_members(seating: Seating, game_key: int) -> dict[int, Agent]:
    """By seat, the agent that plays there. A mixture's member is drawn, unless the saved game already names it.

    Raises:
        InputError: An unfinished game names a member that its mixture no longer has.
    """
    record = seating.record
    holders = GameHolders(list(seating.agents.values()), record.rules.num_players)
    holders.start(Game(record.rules), lineup_index_by_seat(seating.agents, record.rules.num_players), game_key)
    players = {seat: holders.agents[holders.by_seat[0, seat]] for seat in seating.agents}

    for seat, member_name in record.drawn:
        if seat not in players:
            continue
        mixture = seating.agents[seat]
        members = [member for member in mixture.members if member.name == member_name]
        if members:
            players[seat] = members[0]
        elif not record.game().is_over:  # A finished game is only reviewed, and may have been opened with stand-ins.
            raise InputError(
                f"the game was against {member_name}, which is no longer a member of {mixture.name}. "
                "Name another agent with --against"
            )
    return players


def names_of_members(seating: Seating, players: Mapping[int, Agent]) -> tuple[tuple[int, str], ...]:
    """The members among the `players`, as `Replay.drawn` holds them. The record of a finished game stays as it is."""
    if seating.record.game().is_over:
        return seating.record.drawn
    return tuple((seat, players[seat].name) for seat in sorted(players) if len(seating.agents[seat].members) > 1)


def lineup_index_by_seat(agents: Mapping[int, Agent], num_players: int) -> list[int]:
    """For each seat, the index of its agent among the values of `agents`, or NOBODY if a person holds the seat."""
    indexes = [NOBODY] * num_players
    for index, seat in enumerate(agents):
        indexes[seat] = index
    return indexes
