"""How quick the champion is on one core: in evaluation, and as opponent and reviewer at the browser's table."""

import argparse
import resource
import time
from collections.abc import Callable

import numpy as np

import twod_agents
from twod_agents.output.tables import interval_text
from twod_agents.play.browser.game import BrowserGame
from twod_agents.play.browser.host import Host
from twod_agents.play.browser.lobby import Lobby
from twod_agents.play.game import TableGame
from twod_agents.play.seating import Loader, judge_for, new_game
from twod_agents.search.lookahead import LookaheadAgent
from twod_env import Game, Rules


def seconds(work: Callable[..., object], *arguments: object, **named: object) -> float:
    started = time.perf_counter()
    work(*arguments, **named)
    return time.perf_counter() - started


def in_evaluation(rules: Rules, games: int) -> None:
    champion = twod_agents.load("champion", rules)
    graded = "ppo-2p" if rules.num_players == 2 else champion

    def study(count: int) -> None:
        twod_agents.Study([graded], [champion], rules, games=count, grade=True, luck_adjusted=True).run()

    study(2)  # Loads the compiled code.
    plain = seconds(twod_agents.evaluate, champion, champion, rules, games=games)
    print(f"against itself: {games / plain:.0f} games/s")
    print(f"graded and luck-adjusted: {games / seconds(study, games):.0f} games/s")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def at_the_table(rules: Rules, seed: int) -> tuple[list[float], float]:
    """Seconds from each of a person's moves, with the tutor on, until they are asked again; and for the review."""
    loader = Loader()
    seating = new_game(["Ana"], ["champion"], 0, {"num_players": rules.num_players}, seed, loader)
    table = TableGame(seating, seed, judge=judge_for(rules, None, loader))
    host, answers = Host(BrowserGame(table, None), Lobby(table, seed, loader), print), [0.0]
    while (kind := host.state["waitsFor"]) != "nothing":
        given, is_over = {}, table.game.is_over
        if kind == "move":
            given = {"action": table.hint().best[0], "tutor": True}
            answers.append(0.0)
        taken = seconds(host.command, kind, host.state["version"], given)
        if not is_over:
            answers[-1] += taken
    return answers[1:], taken


def searching(games: int) -> None:
    """What only the champion for two does."""
    champion = twod_agents.load("champion")
    table = {"phase": "after_roll", "dice": [2, 4], "to_act": 0, "stakes": [20, 20], "odds_seen": [7], "round": 2}
    hoard = Game.from_snapshot(Game().snapshot() | table | {"jokers": [[50] * 6] * 2})
    print(f"50 of every joker in each hand: {seconds(champion.choose, hoard):.2f} s")
    deeper = LookaheadAgent("deeper", champion.network, rolls=1)
    result = twod_agents.evaluate(deeper, champion, games=games, luck_adjusted=True)
    print(f"one roll deeper takes {result.adjusted_share:.4f} ({interval_text(result.adjusted_ci95)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--players", type=int, default=2, help="(default: 2)")
    parser.add_argument("--games", type=int, default=3000, help="for each measurement (default: 3000)")
    parser.add_argument("--search", action="store_true", help="also time a hoard of jokers, and search deeper")
    given = parser.parse_args()
    rules = Rules(num_players=given.players)
    in_evaluation(rules, given.games)
    _, *games = (at_the_table(rules, seed) for seed in range(11))  # The first loads the compiled code.
    answers, reviews = np.concatenate([each for each, _ in games]), [each for _, each in games]
    print(f"a person's move is answered in {np.median(answers):.3f} s, and at worst in {answers.max():.3f} s")
    print(f"a review is ready in {np.median(reviews):.2f} s, and at worst in {max(reviews):.2f} s")
    if given.search:
        searching(given.games)


if __name__ == "__main__":
    main()
