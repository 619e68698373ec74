"""What each part of our PPO is worth: the gap to the champion without it, at equal time over three seeds."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from unittest import mock

import twod_agents
from twod_agents.evaluation.stats import Estimate, Measurement
from twod_agents.networks.architectures import NETWORKS, Mlp, Network, Seats
from twod_agents.training import Sb3Settings, Settings, resume, train
from twod_env import Rules
from twod_env.core import SEAT_FEATURES

SEEDS = (0, 1, 2)
OBSERVED, ADDED = len(SEAT_FEATURES), 21  # features of a seat, at the head of the encoder's input


class RandomMlp(Mlp):
    first_units = staticmethod(Network.first_units)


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
    "random-units": (2, Settings(), {"mlp": RandomMlp}),
    "seats": (2, Settings(network="seats"), {}),
    "sb3": (2, Sb3Settings(), {}),
    "four": (4, Settings(), {}),
    "four-plain": (4, Settings(), {"seats": PlainSeats}),
    "four-mlp": (4, Settings(network="mlp"), {}),
}


def measure(out: Path, name: str, seed: int, minutes: float, games: int) -> tuple[int, float]:
    players, settings, networks = VARIANTS[name]
    folder, settings = out / f"{name}-{seed}", settings.changed(seed=seed, minutes=minutes, curve_against=())
    with mock.patch.dict(NETWORKS, networks):
        if folder.exists():
            run = resume(folder, progress=False)
        else:
            run = train(Rules(players), settings, folder, progress=False)
        return run.steps, twod_agents.grade(run.agent, games=games, seed=seed, progress=False).gap


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("sweeps/ablation"))
    parser.add_argument("--minutes", type=float, default=0.5, help="for each run (default: 0.5)")
    parser.add_argument("--games", type=int, default=1500, help="to grade each run on (default: 1500)")
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    with ProcessPoolExecutor(options.workers) as pool:
        runs = {
            (name, seed): pool.submit(measure, options.out, name, seed, options.minutes, options.games)
            for seed in SEEDS
            for name in VARIANTS
        }
    print(f"{'variant':<14}{'million steps':>14}{'mean gap':>10}{'95%':>9}  by seed")
    for name in VARIANTS:
        steps, gaps = zip(*(runs[name, seed].result() for seed in SEEDS), strict=True)
        gap, millions = Estimate.across([*map(Measurement, gaps)]), sum(steps) / 1e6
        by_seed = " ".join(f"{each:.4f}" for each in gaps)
        half = gap.interval()[1] - gap.mean
        print(f"{name:<14}{millions / len(steps):>14.1f}{gap.mean:>10.4f} ± {half:.4f}  {by_seed}")


if __name__ == "__main__":
    main()
