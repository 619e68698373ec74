"""Which training settings matter: each change's gap to the champion, at equal time over three seeds."""

import argparse
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import twod_agents
from twod_agents.training import Settings, resume, train

SEEDS = (0, 1, 2)
CHANGES = {
    "defaults": {},
    "keep-luck": {"luck": "keep"},
    "one-seat": {"learn_from": "one"},
    "pool": {"pool_share": 0.25},
    "wider": {"hidden": (128, 128)},
    "one-epoch": {"epochs": 1},
    "lower-rate": {"learning_rate": 3e-3},
    "more-entropy": {"entropy": 0.2},
}


def fit(folder: Path, settings: Settings) -> int:
    done = resume(folder, progress=False) if folder.exists() else train(None, settings, folder, progress=False)
    return done.steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("sweeps/ablation"))
    parser.add_argument("--minutes", type=float, default=0.75, help="for each run (default: 0.75)")
    parser.add_argument("--games", type=int, default=3000, help="to grade each run on (default: 3000)")
    options = parser.parse_args()
    folders = {(name, seed): options.out / f"{name}-{seed}" for seed in SEEDS for name in CHANGES}
    settings = [
        Settings(seed=seed, minutes=options.minutes, curve_against=(), **CHANGES[name]) for name, seed in folders
    ]
    with ProcessPoolExecutor(2) as pool:
        steps = dict(zip(folders, pool.map(fit, folders.values(), settings), strict=True))

    print(f"{'change':<15}{'million steps':>14}{'mean gap':>10}  by seed")
    for name in CHANGES:
        gaps = [twod_agents.grade(folders[name, seed], games=options.games, seed=seed).gap for seed in SEEDS]
        millions = statistics.mean(steps[name, seed] for seed in SEEDS) / 1e6
        print(f"{name:<15}{millions:>14.1f}{statistics.mean(gaps):>10.4f}  {' '.join(f'{gap:.4f}' for gap in gaps)}")


if __name__ == "__main__":
    main()
