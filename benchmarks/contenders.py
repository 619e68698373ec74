"""Random legal play in our environments and in their peers, each as a function that times one short burst.

The observation and the mask are made at every decision. Compiling and choosing actions are never timed:
the moves are recorded first and the clock runs while they are replayed, or it stops while they are sampled.
"""

import random
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import twod_env

Burst = Callable[[], float]  # gives decisions a second
Step = Callable[[Any], Any]
DECISIONS = 8000


def aec(make: Callable[[], Any]) -> Burst:
    env, chooser = make(), random.Random(0)
    games: list[list[int | None]] = []
    decisions = 0
    env.reset(seed=0)
    while decisions < DECISIONS:
        games.append([])
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            legal = [] if terminated or truncated else np.flatnonzero(observation["action_mask"]).tolist()
            games[-1].append(chooser.choice(legal) if legal else None)
            decisions += bool(legal)
            env.step(games[-1][-1])
        env.reset()

    def burst() -> float:
        env.reset(seed=0)
        started = time.perf_counter()
        for actions in games:
            for _, action in zip(env.agent_iter(), actions, strict=True):
                env.last()
                env.step(action)
            env.reset()
        return decisions / (time.perf_counter() - started)

    return burst


def game() -> Burst:
    rules, chooser = twod_env.Rules(), random.Random(0)
    games: list[list[Any]] = []
    decisions = 0
    while decisions < 4 * DECISIONS:
        position = twod_env.Game(rules)
        games.append([])
        while not position.is_over:
            if position.dice_due:
                games[-1].append(tuple(chooser.randint(1, 6) for _ in range(position.dice_due)))
                position.throw(*games[-1][-1])
            else:
                games[-1].append(chooser.choice(position.legal_actions()))
                position.play(games[-1][-1])
                decisions += 1

    def burst() -> float:
        started = time.perf_counter()
        for moves in games:
            position = twod_env.Game(rules)
            for move in moves:
                seat = position.to_act
                if seat is None:
                    position.throw(*move)
                else:
                    position.observation(seat)
                    position.legal_actions()
                    position.play(move)
        return decisions / (time.perf_counter() - started)

    return burst


def openspiel_pig(reuse_buffer: bool) -> Burst:
    import pyspiel
    from open_spiel.python.observation import make_observation

    pig, chooser = pyspiel.load_game("pig"), random.Random(0)
    buffer = make_observation(pig)
    games: list[list[int]] = []
    decisions = 0
    while decisions < 4 * DECISIONS:
        state = pig.new_initial_state()
        while not state.is_terminal():
            decisions += not state.is_chance_node()
            state.apply_action(chooser.choice(state.legal_actions()))
        games.append(state.history())

    def burst() -> float:
        started = time.perf_counter()
        for moves in games:
            state = pig.new_initial_state()
            for move in moves:
                player = state.current_player()
                if player >= 0:
                    if reuse_buffer:
                        buffer.set_from(state, player)
                    else:
                        state.observation_tensor(player)
                    state.legal_actions()
                state.apply_action(move)
        return decisions / (time.perf_counter() - started)

    return burst


def _batched(size: int, make: Callable[[], tuple[Step, Any]], prepare: Callable[[Any], Any], sampled: bool) -> Burst:
    """`make` gives a step function, from actions to masks, and the first masks. Both calls must give the same games.

    With `sampled`, actions are drawn between the steps, which takes the processor's caches as a real loop does.
    """
    (scout, masks), (step, _) = make(), make()
    chooser = np.random.default_rng(0)

    def play(steps: int) -> float:
        nonlocal masks
        recorded, seconds = [], 0.0
        for _ in range(steps):
            legal = np.asarray(masks)
            recorded.append(prepare((chooser.integers(1, 2**16, legal.shape, np.uint16) * legal).argmax(axis=1)))
            started = time.perf_counter()
            masks = scout(recorded[-1])
            seconds += time.perf_counter() - started
        if not sampled:
            started = time.perf_counter()
            for actions in recorded:
                step(actions)
            seconds = time.perf_counter() - started
        return steps * size / seconds

    play(25)  # Until the games are spread over all their stages.
    return lambda: play(max(2, min(100, 1_300_000 // size)))


def batch(size: int, threads: int = 1, players: int = 2, sampled: bool = False) -> Burst:
    def make() -> tuple[Step, Any]:
        env = twod_env.BatchEnv(size, seed=0, threads=threads, num_players=players)
        return lambda actions: env.step(actions).action_masks, env.reset().action_masks

    return _batched(size, make, lambda actions: actions, sampled)


def pgx_tic_tac_toe(size: int, sampled: bool) -> Burst:
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make("tic_tac_toe")
    keys = jax.random.split(jax.random.PRNGKey(0), size)
    advance = jax.jit(jax.vmap(auto_reset(env.step, env.init)))

    def make() -> tuple[Step, Any]:
        state = jax.jit(jax.vmap(env.init))(keys)

        def step(actions: Any) -> Any:
            nonlocal state
            state = jax.block_until_ready(advance(state, actions, keys))
            return state.legal_action_mask

        return step, state.legal_action_mask

    return _batched(size, make, lambda actions: jax.block_until_ready(jax.numpy.asarray(actions)), sampled)


def scanned(env: Any, steps: int = 32, size: int = 4096) -> tuple[Burst, float]:
    """A JAX environment under Pgx's `auto_reset`, inside one `scan`, and the seconds that it took to compile.

    The random numbers are drawn off the clock. On it, each game takes the legal action with the highest of them.
    """
    import jax
    from pgx.experimental import auto_reset

    clock = time.process_time if jax.default_backend() == "cpu" else time.perf_counter
    chooser, actions = np.random.default_rng(0), np.arange(env.num_actions, dtype=np.int32)

    def draw() -> tuple[Any, Any]:
        ranks = chooser.integers(1, 2**20, (steps, size, len(actions)), np.int32) * len(actions) + actions
        return jax.block_until_ready(jax.device_put((ranks, chooser.integers(0, 2**32, (steps, size, 2), np.uint32))))

    def advance(states: Any, drawn: tuple[Any, Any]) -> tuple[Any, None]:
        chosen = (states.legal_action_mask * drawn[0]).max(axis=1) % len(actions)
        return jax.vmap(auto_reset(env.step, env.init))(states, chosen, drawn[1]), None

    first, started = draw(), clock()
    states = jax.jit(jax.vmap(env.init))(first[1][0])
    play = jax.jit(lambda states, drawn: jax.lax.scan(advance, states, drawn)[0]).lower(states, first).compile()
    compiling = clock() - started

    def burst() -> float:
        nonlocal states
        drawn, started = draw(), clock()
        states = jax.block_until_ready(play(states, drawn))
        return steps * size / (clock() - started)

    return burst, compiling


def children(compiled: bool) -> Burst:
    """Children a second, of the positions in some random games: by `expand()`, or by a loop over `Game.copy()`."""
    chooser, games = random.Random(0), []
    while len(games) < 2000:
        position = twod_env.Game()
        while not position.is_over:
            games.append(position.copy())
            if position.dice_due:
                position.throw(*(chooser.randint(1, 6) for _ in range(position.dice_due)))
            else:
                position.play(chooser.choice(position.legal_actions()))
    positions = twod_env.Positions(games)

    def loop() -> int:
        found = []
        for parent in games:
            for faces, _ in parent.chance_outcomes():
                found.append(parent.copy())
                found[-1].throw(*faces)
            for action in parent.legal_actions():
                found.append(parent.copy())
                found[-1].play(action)
        return len(found)

    def burst() -> float:
        started = time.perf_counter()
        count = sum(len(positions.expand().parents) for _ in range(20)) if compiled else loop()
        return count / (time.perf_counter() - started)

    return burst
