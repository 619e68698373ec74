"""What each part of our PPO is worth: the gap to the champion without it, at equal steps over three seeds."""

import argparse
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import twod_agents
from twod_agents.networks.architectures import NETWORKS, Seats
from twod_agents.studies.seeds import Estimate, Measurement
from twod_agents.training import Sb3Settings, Settings, train
from twod_env import Rules
from twod_env.core import SEAT_FEATURES

SEEDS = (0, 1, 2)
STEPS = {2: 1_500_000, 4: 750_000}
OBSERVED, ADDED = len(SEAT_FEATURES), 21  # features of a seat, at the head of the encoder's input


class PlainSeats(Seats):
    """The encoder reads the observation and a seat's place, and zeros for what is worked out from them."""

    def _inputs(self, observations):
        table, seats = super()._inputs(observations)
        seats[OBSERVED : OBSERVED + ADDED] = 0
        return table, seats


# Players, settings, and the networks that stand in for ours.
VARIANTS = {
    "defaults": (2, Settings(), {}),
    "adam": (2, Settings(optimizer="adam", learning_rate=4e-3), {}),
    "keep-luck": (2, Settings(luck="keep"), {}),
    "one-seat": (2, Settings(learn_from="one"), {}),
    "light-critic": (2, Settings(value_weight=0.0125), {}),
    "seats": (2, Settings(network="seats"), {}),
    "sb3": (2, Sb3Settings(), {}),
    "four": (4, Settings(), {}),
    "four-plain": (4, Settings(), {"seats": PlainSeats}),
    "four-mlp": (4, Settings(network="mlp"), {}),
}


def measure(name: str, seed: int, games: int) -> tuple[float, float]:
    """The seconds of processor time that the run took, and its gap."""
    players, settings, networks = VARIANTS[name]
    settings, clock = settings.changed(seed=seed, steps=STEPS[players], curve_against=()), []

    def tick(_: dict) -> None:
        clock.append(time.process_time())

    with mock.patch.dict(NETWORKS, networks), tempfile.TemporaryDirectory() as folder:
        agent = train(Rules(players), settings, folder, progress=False, callback=tick).agent
    if networks:  # The judge needs the real network, in which these weights would no longer meet zeros.
        agent.policy.layers["encoder"][0][0][OBSERVED : OBSERVED + ADDED] = 0
    return clock[-1] - clock[0], twod_agents.grade(agent, games=games, seed=seed, progress=False).gap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", default=[*VARIANTS], help=f"of {', '.join(VARIANTS)}")
    parser.add_argument("--games", type=int, default=1500, help="to grade each run on (default: 1500)")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    print(f"{'variant':<14}{'seconds':>8}{'mean gap':>10}{'95%':>9}  by seed")
    with ProcessPoolExecutor(options.workers) as pool:
        runs = {name: [pool.submit(measure, name, seed, options.games) for seed in SEEDS] for name in options.variants}
        for name, futures in runs.items():
            seconds, gaps = zip(*(future.result() for future in futures), strict=True)
            gap, by_seed = Estimate.across([*map(Measurement, gaps)]), " ".join(f"{each:.4f}" for each in gaps)
            half = gap.interval()[1] - gap.mean
            print(f"{name:<14}{sum(seconds) / len(SEEDS):>8.0f}{gap.mean:>10.4f} ± {half:.4f}  {by_seed}", flush=True)


if __name__ == "__main__":
    main()
