"""Our speed as a ratio to peers, measured in turns in one process. Needs the `bench` extra and an idle machine."""

import argparse
import contextlib
import os
import statistics
from collections.abc import Iterator

import contenders
from contenders import Burst
from pettingzoo.classic.tictactoe import tictactoe

import twod_env


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Threads that start in here, such as JAX's, stay on that core."""
    if not hasattr(os, "sched_setaffinity"):
        print("This system cannot pin a process, so JAX may use several cores.")
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def race(name: str, ours: Burst, peer_name: str, peer: Burst, turns: int) -> None:
    """Short bursts in turn, so that a busy moment of the machine slows both sides alike."""
    ours(), peer()
    pairs = [(ours(), peer()) for _ in range(turns)]
    low, ratio, high = statistics.quantiles((one / other for one, other in pairs), method="inclusive")
    speeds = [statistics.median(side) for side in zip(*pairs, strict=True)]
    print(f"{name:<28}{speeds[0]:>12,.0f}  {peer_name:<30}{speeds[1]:>12,.0f}{ratio:>7.2f}x  {low:.2f} to {high:.2f}")


def race_in_jax(turns: int) -> None:
    """On a GPU, if JAX finds one."""
    import jax
    import pgx

    ours = {players: contenders.scanned(twod_env.jax.make(num_players=players)) for players in (2, 4, 8)}
    tic_tac_toe, _ = contenders.scanned(pgx.make("tic_tac_toe"))
    backgammon, _ = contenders.scanned(pgx.make("backgammon"), steps=2)
    race("JAX 4,096, 2 players", ours[2][0], "Pgx backgammon 4,096", backgammon, turns)
    for players, (burst, _) in ours.items():
        race(f"JAX 4,096, {players} players", burst, "Pgx tic_tac_toe 4,096", tic_tac_toe, turns)
    seconds = ", ".join(f"{compiling:.1f} s for {players}" for players, (_, compiling) in ours.items())
    print(f"JAX ran on: {jax.devices()[0].device_kind}. Compiling took {seconds} players.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=21, help="bursts of each side (default: 21)")
    parser.add_argument("--jax", action="store_true", help="measure the game in JAX alone")
    arguments = parser.parse_args()
    turns = max(2, arguments.turns)
    aec, batch, pig = contenders.aec, contenders.batch, contenders.openspiel_pig
    print(f"{'ours':<28}{'decisions/s':>12}  {'peer':<30}{'decisions/s':>12}{'ratio':>8}  quartiles")
    with one_core():
        race_in_jax(turns)
        if arguments.jax:
            return
        race("env()", aec(twod_env.env), "PettingZoo tictactoe env()", aec(tictactoe.env), turns)
        race("raw_env()", aec(twod_env.raw_env), "PettingZoo tictactoe raw_env()", aec(tictactoe.raw_env), turns)
        race("Game", contenders.game(), "OpenSpiel pig, new tensor", pig(reuse_buffer=False), turns)
        race("Game", contenders.game(), "OpenSpiel pig, reused buffer", pig(reuse_buffer=True), turns)
        for how, sampled in (("replayed", False), ("sampled", True)):
            pgx = contenders.pgx_tic_tac_toe(4096, sampled)
            race(f"BatchEnv 4,096, {how}", batch(4096, sampled=sampled), "Pgx tic_tac_toe 4,096", pgx, turns)
        race(
            "expand(), in children",
            contenders.children(True),
            "a loop over Game.copy()",
            contenders.children(False),
            turns,
        )
        for size in (4096, 65_536, 1_000_000):
            race(f"BatchEnv {size:,}", batch(size), "itself at 1,024", batch(1024), turns)
        for players in (4, 8):
            growth = len(twod_env.feature_names(players)) / len(twod_env.feature_names(2))
            peer = f"{players} players, {growth:.1f}x the features"
            race("BatchEnv 4,096, 2 players", batch(4096), peer, batch(4096, players=players), turns)
    race("BatchEnv 65,536, 2 threads", batch(65_536, threads=2), "itself on 1 thread", batch(65_536), turns)


if __name__ == "__main__":
    main()
