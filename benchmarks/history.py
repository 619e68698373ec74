"""What a history costs a batch and a turn of the AEC environment, as a ratio to no history. Needs an idle machine.

Both sides play the same random games, in short bursts in turn, so that a busy moment slows them alike.
"""

import argparse
import functools
import statistics
import time

import contenders
import numpy as np
from contenders import Burst

import twod_env

BATCH_SIZE = 4096
STEPS_IN_A_BURST = 20
WARM_UP_STEPS = 150  # The games are then spread over all their stages, and so their histories over all lengths.


def aec(**keywords: object) -> Burst:
    return contenders.aec(functools.partial(twod_env.env, **keywords))


def batch(**keywords: object) -> Burst:
    env = twod_env.BatchEnv(BATCH_SIZE, seed=0, threads=1, **keywords)
    random = np.random.default_rng(0)
    step = env.reset()

    def play(steps: int) -> float:
        """Give the decisions a second. The clock stops while actions are drawn."""
        nonlocal step
        seconds = 0.0
        for _ in range(steps):
            draws = random.random(step.action_masks.shape)
            actions = (draws * step.action_masks).argmax(axis=1)
            started = time.perf_counter()
            step = env.step(actions)
            seconds += time.perf_counter() - started
        return steps * BATCH_SIZE / seconds

    play(WARM_UP_STEPS)
    return functools.partial(play, STEPS_IN_A_BURST)


def compare(name: str, without_history: Burst, with_history: Burst, turns: int) -> None:
    """Print the microseconds that a decision takes on each side, and their ratio with its quartiles."""
    without_history()  # The first bursts may compile.
    with_history()
    plain_times = []
    history_times = []
    for _ in range(turns):
        plain_times.append(1e6 / without_history())
        history_times.append(1e6 / with_history())
    ratios = np.divide(history_times, plain_times)
    low, ratio, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    times = f"{statistics.median(plain_times):>10.2f}{statistics.median(history_times):>10.2f}"
    print(f"{name:<36}{times}{ratio:>8.1f}x  {low:.1f} to {high:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--history", type=int, default=32, help="decisions of each other seat (default: 32)")
    parser.add_argument("--turns", type=int, default=11, help="bursts of each side (default: 11)")
    arguments = parser.parse_args()
    history = arguments.history
    for players in (2, 4):
        growth = len(twod_env.feature_names(players, history)) / len(twod_env.feature_names(players))
        print(f"With {players} players, history={history} makes an observation {growth:.1f} times as long.")
    tables = {"2 players": {}, "4 players": {"num_players": 4}, "sealed exits": {"sealed_exits": True}}
    print(f"{'microseconds a decision':<36}{'without':>10}{'with':>10}{'ratio':>9}  quartiles")
    for environment, make_burst in ((f"BatchEnv {BATCH_SIZE:,}", batch), ("env()", aec)):
        for table, rules in tables.items():
            without_history = make_burst(**rules)
            with_history = make_burst(history=history, **rules)
            compare(f"{environment}, {table}", without_history, with_history, arguments.turns)


if __name__ == "__main__":
    main()
