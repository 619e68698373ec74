"""Which training settings matter: each change plays the defaults head to head, at equal time over three seeds."""

import argparse
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import twod_agents
from twod_agents.training import Settings, resume, train

SEEDS = (0, 1, 2)
CHANGES = {
    "defaults": {},
    "one-seat": {"learn_from": "one"},
    "pool": {"pool_share": 0.25},
    "wider": {"hidden": (128, 128)},
    "two-epochs": {"epochs": 2},
    "lower-rate": {"learning_rate": 1e-3},
    "flat-entropy": {"entropy": 0.01, "final_entropy": 0.01},
    "higher-lambda": {"gae_lambda": 0.9},
}


def fit(folder: Path, settings: Settings) -> int:
    done = resume(folder, progress=False) if folder.exists() else train(None, settings, folder, progress=False)
    return done.steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("sweeps/ablation"))
    parser.add_argument("--minutes", type=float, default=0.75, help="for each run (default: 0.75)")
    parser.add_argument("--games", type=int, default=20_000, help="for each pair of runs (default: 20000)")
    options = parser.parse_args()
    folders = {(name, seed): options.out / f"{name}-{seed}" for seed in SEEDS for name in CHANGES}
    settings = [
        Settings(seed=seed, minutes=options.minutes, curve_against=(), **CHANGES[name]) for name, seed in folders
    ]
    with ProcessPoolExecutor(2) as pool:
        steps = dict(zip(folders, pool.map(fit, folders.values(), settings), strict=True))

    print(f"{'change':<15}{'million steps':>14}{'mean share':>12}  by seed, against all three default runs")
    for name in list(CHANGES)[1:]:
        shares = [
            statistics.mean(
                twod_agents.evaluate(
                    folders[name, seed], folders["defaults", other], games=options.games, seed=3 * seed + other
                ).win_share
                for other in SEEDS
            )
            for seed in SEEDS
        ]
        millions = statistics.mean(steps[name, seed] for seed in SEEDS) / 1e6
        print(f"{name:<15}{millions:>14.1f}{statistics.mean(shares):>12.4f}  {' '.join(f'{s:.4f}' for s in shares)}")
    print(f"{'defaults':<15}{statistics.mean(steps['defaults', seed] for seed in SEEDS) / 1e6:>14.1f}")


if __name__ == "__main__":
    main()
