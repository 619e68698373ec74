"""How quick the local best response and champion-search are on one core, beside peers if you name any.

A peer is an agent as `twod_agents.load` spells it. The contenders take turns, and all times are processor time.
"""

import argparse
import resource
import time

import numpy as np

import twod_agents
from twod_agents.play.game import TableGame
from twod_agents.play.seating import Loader, judge_for, new_game
from twod_env import Rules
from twod_env.records import action_move


def race(title: str, pairs: dict[str, tuple[object, object]], rules: Rules, games: int, turns: int) -> None:
    """Games a second of each agent among copies of its opponent."""
    seconds = dict.fromkeys(pairs, 0.0)
    for turn in range(turns + 1):  # The first loads the compiled code.
        for name, (agent, opponent) in pairs.items():
            started = time.process_time()
            twod_agents.evaluate(agent, opponent, rules, games=games if turn else 1, seed=turn, progress=False)
            seconds[name] += (time.process_time() - started) * bool(turn)
    speeds = ", ".join(f"{name} {games * turns / taken:.1f} games/s" for name, taken in seconds.items())
    print(
        f"{title}: {speeds}" + (f"; {seconds['peer'] / seconds['ours']:.1f} times as fast" if "peer" in pairs else "")
    )


def waits(players: int, seed: int) -> list[list[float]]:
    """After each move of a person who plays like champion-many, the seconds of every answer until their next turn."""
    loader = Loader()
    seating = new_game(["Ana"], ["champion-search"], 0, {"num_players": players}, seed, loader)
    table = TableGame(seating, seed, judge_for(seating.record.rules, None, loader))
    person, found = twod_agents.load("champion-many"), [[0.0]]
    while not table.game.is_over:
        if table.awaits_person:
            table.enter(action_move(0, person.choose(table.game)))
            found.append([0.0])
        else:
            started = time.process_time()
            table.advance()
            found[-1].append(time.process_time() - started)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=4, help="(default: 4)")
    parser.add_argument("--games", type=int, default=300, help="in each turn (default: 300)")
    parser.add_argument("--turns", type=int, default=2, help="(default: 2)")
    parser.add_argument("--exploiter", metavar="PEER", help="another exploiter of champion-many at this table")
    parser.add_argument("--search", metavar="PEER", help="another search")
    given = parser.parse_args()
    rules = Rules(given.players)
    exploiters = {"ours": twod_agents.local_best_response("champion-many", rules), "peer": given.exploiter}
    searches = {"ours": "champion-search", "peer": given.search}
    terms = rules, given.games, given.turns
    race("exploiting champion-many", {k: (v, "champion-many") for k, v in exploiters.items() if v}, *terms)
    race("the search against itself", {k: (v, v) for k, v in searches.items() if v}, *terms)

    rounds = [each for seed in range(10) for each in waits(8, seed)]
    for what, seconds in (
        ("one move", np.concatenate(rounds)),
        ("all moves until the person's next", [*map(sum, rounds)]),
    ):
        median, most, worst = np.quantile(seconds, [0.5, 0.95, 1])
        print(f"at eight seats, {what}: median {median:.3f} s, 95% within {most:.3f} s, at worst {worst:.3f} s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
