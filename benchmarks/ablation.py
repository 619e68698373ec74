"""What each part of our PPO is worth: the gap to the champion without it, at equal time over three seeds."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import twod_agents
from twod_agents.evaluation.stats.seeds import Estimate, Measurement
from twod_agents.training import Sb3Settings, Settings, resume, train

SEEDS = (0, 1, 2)
VARIANTS = {
    "defaults": Settings(),
    "adam": Settings(optimizer="adam", learning_rate=4e-3),
    "keep-luck": Settings(luck="keep"),
    "one-seat": Settings(learn_from="one"),
    "seats": Settings(network="seats"),
    "sb3": Sb3Settings(),
}


def measure(out: Path, name: str, seed: int, minutes: float, games: int) -> tuple[int, float]:
    folder, settings = out / f"{name}-{seed}", VARIANTS[name].changed(seed=seed, minutes=minutes, curve_against=())
    run = resume(folder, progress=False) if folder.exists() else train(None, settings, folder, progress=False)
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
    print(f"{'variant':<12}{'million steps':>14}{'mean gap':>10}{'95%':>9}  by seed")
    for name in VARIANTS:
        steps, gaps = zip(*(runs[name, seed].result() for seed in SEEDS), strict=True)
        gap, millions = Estimate.across([*map(Measurement, gaps)]), sum(steps) / 1e6
        by_seed = " ".join(f"{each:.4f}" for each in gaps)
        half = gap.interval()[1] - gap.mean
        print(f"{name:<12}{millions / len(steps):>14.1f}{gap.mean:>10.4f} ± {half:.4f}  {by_seed}")


if __name__ == "__main__":
    main()
