"""How soon training takes 0.78 from `odds`: our defaults, then the usual recipe, each on one thread.

The usual recipe is stock MaskablePPO at its default settings, on one Gymnasium environment, against
`tactician`. Both clocks count learning alone, and both policies are judged greedily on the same games.
"""

import argparse
import dataclasses
import time
from collections.abc import Iterator
from pathlib import Path

import gymnasium
from sb3_contrib import MaskablePPO

import twod_agents
from twod_agents.players.policy import Policy, PolicyAgent
from twod_agents.players.sb3_zip import from_state_dict
from twod_agents.training import Settings
from twod_agents.training.folder import Run
from twod_agents.training.ppo.learner import PpoLearner, computing_on
from twod_env import Rules

TARGET, GAMES, PATIENCE = 0.78, 10_000, 30
Stages = Iterator[tuple[float, int, Policy]]  # seconds, steps and the policy, after each update


def ours(seed: int) -> Stages:
    run = Run(Path(), Rules(), Settings(seed=seed), [])
    PpoLearner(dataclasses.replace(run, settings=Settings(envs=8)), None).update()  # Loads the compiled code.
    learner = PpoLearner(run, None)
    while run.share_done(learner.progress) < 1:
        started = time.perf_counter()
        learner.update()
        learner.progress.seconds += time.perf_counter() - started
        yield learner.progress.seconds, learner.progress.steps, learner.policy()


def usual(seed: int) -> Stages:
    model = MaskablePPO("MlpPolicy", gymnasium.make("twod_env/twod-v0", opponents="tactician"), seed=seed, device="cpu")
    seconds = 0.0
    while True:
        started = time.perf_counter()
        model.learn(model.n_steps, reset_num_timesteps=False)
        seconds += time.perf_counter() - started
        yield seconds, model.num_timesteps, from_state_dict(model.policy.state_dict(), "Tanh")


def race(name: str, stages: Stages, limit: float) -> float | None:
    """The seconds to the target, or None if the limit came first."""
    best = 0.0
    for seconds, steps, policy in stages:
        share = twod_agents.evaluate(PolicyAgent(name, policy), "odds", games=GAMES, progress=False).win_share
        best = max(best, share)
        if share >= TARGET:
            print(f"{name}: {share:.3f} after {seconds:.1f} s and {steps:,} steps")
            return seconds
        if seconds >= limit:
            break
    print(f"{name}: never got there in {seconds:.1f} s and {steps:,} steps; its best was {best:.3f}")
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    for seed in parser.parse_args().seeds:
        print(f"seed {seed}")
        with computing_on(1):
            if our_time := race("ours", ours(seed), float("inf")):
                their_time = race("usual recipe", usual(seed), PATIENCE * our_time)
                print(f"ratio: {their_time / our_time:.1f}x" if their_time else f"ratio: more than {PATIENCE}x")


if __name__ == "__main__":
    main()
