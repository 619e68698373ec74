"""How quick the champion is on one core, and what its own network takes from it by searching one roll deeper."""

import argparse
import time
from collections.abc import Callable

import twod_agents
from twod_agents.lookahead.agent import LookaheadAgent
from twod_agents.output.tables import span
from twod_env import Game


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=3000, help="for each measurement (default: 3000)")
    games, champion = parser.parse_args().games, twod_agents.load("champion")

    def study(count: int) -> None:
        twod_agents.Study(["ppo-2p"], [champion], games=count, grade=True, luck_adjusted=True).run()

    study(2)  # Loads the compiled code.
    print(
        f"against itself: {games / seconds(lambda: twod_agents.evaluate(champion, champion, games=games)):.0f} games/s"
    )
    print(f"{games:,} games graded and luck-adjusted: {seconds(lambda: study(games)):.1f} s")
    table = {"phase": "after_roll", "dice": [2, 4], "to_act": 0, "stakes": [20, 20], "odds_seen": [7], "round": 2}
    hoard = Game.from_snapshot(Game().snapshot() | table | {"jokers": [[50] * 6] * 2})
    print(f"50 of every joker in each hand: {seconds(lambda: champion.choose(hoard)):.2f} s")
    deeper = LookaheadAgent("deeper", champion.network, rolls=1)
    result = twod_agents.evaluate(deeper, champion, games=games, luck_adjusted=True)
    print(f"one roll deeper takes {result.adjusted_share:.4f} ({span(result.adjusted_ci95)})")


if __name__ == "__main__":
    main()
