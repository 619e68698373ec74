"""How soon training takes 0.78 from `odds`: our PPO, `--method sb3`, and the usual recipe, each on one thread.

The usual recipe is stock MaskablePPO at its default settings, on one Gymnasium environment, against
`tactician`. Every clock counts learning alone, and every policy is judged greedily on the same games.
"""

import argparse
import functools
import math
import statistics
import tempfile
import time

import gymnasium
import torch
from sb3_contrib import MaskablePPO

import twod_agents
from twod_agents.training import Sb3Settings, Settings, train

TARGET, GAMES = 0.78, 10_000


def is_strong(agent: object) -> bool:
    return twod_agents.evaluate(agent, "odds", games=GAMES, progress=False).win_share >= TARGET


def method(kind: type, seed: int, limit: float) -> tuple[float, int, bool]:
    """The seconds and steps that it took, and whether it got there. The run has its default length and schedule."""
    with tempfile.TemporaryDirectory() as folder:
        train(None, kind(envs=8, steps=1, curve_against=()), f"{folder}/warm", progress=False)  # Loads compiled code.
        out, updates = f"{folder}/run", []

        def goes_on(metrics: dict[str, float]) -> bool:
            updates.append(metrics)  # The checkpoint is that of the update before.
            return len(updates) == 1 or not (is_strong(twod_agents.load(out)) or metrics["seconds"] > limit)

        settings = kind(seed=seed, checkpoint_seconds=0, curve_against=())
        run = train(None, settings, out, progress=False, callback=goes_on)
    return updates[-2]["seconds"], int(updates[-2]["steps"]), not run.finished and run.seconds <= limit


def usual(seed: int, limit: float) -> tuple[float, int, bool]:
    torch.set_num_threads(1)
    model = MaskablePPO("MlpPolicy", gymnasium.make("twod_env/twod-v0", opponents="tactician"), seed=seed, device="cpu")
    seconds = 0.0
    while seconds < limit:
        started = time.perf_counter()
        model.learn(model.n_steps, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        if is_strong(model):
            return seconds, model.num_timesteps, True
    return seconds, model.num_timesteps, False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--patience", type=float, default=30, help="times our time, after which a peer is given up")
    options = parser.parse_args()
    peers = {"--method sb3": functools.partial(method, Sb3Settings), "the usual recipe": usual}
    ratios: dict[str, list[tuple[float, bool]]] = {name: [] for name in peers}
    for seed in options.seeds:
        ours, steps, arrived = method(Settings, seed, math.inf)
        if not arrived:
            raise SystemExit(f"seed {seed}: our PPO never took {TARGET} from odds")
        print(f"seed {seed}: our PPO after {ours:.1f} s and {steps:,} steps", flush=True)
        for name, race in peers.items():
            seconds, steps, arrived = race(seed, options.patience * ours)
            print(f"  {name}{'' if arrived else ' not yet'} after {seconds:.1f} s and {steps:,} steps", flush=True)
            ratios[name].append((seconds / ours, arrived))
    for name, found in ratios.items():
        bound = "" if all(arrived for _, arrived in found) else "more than "
        print(f"{name} takes {bound}{statistics.geometric_mean(ratio for ratio, _ in found):.1f} times as long")


if __name__ == "__main__":
    main()
