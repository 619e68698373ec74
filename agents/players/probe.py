"""Finds an agent's chance of making each move, for a best response that plays against a model of the agent.

Such a model is true only if the agent's play depends on the position alone, so the agent is first probed for that.
"""

import functools

import numpy as np

from twod_env import BatchEnv, Games, InputError, Rules
from twod_env.core import BANK, PASS, STATE, Doubles
from twod_env.game import Agent, games_of, new_states, positions_of, states_of
from twod_env.notes import warn

from .policy_agent import describe_history
from .probabilities import ProbabilityFunction, one_hot

DEVIATIONS = 6  # Chance does not explain a sum that is this many standard deviations from what is expected.
_PROBE_GAMES = 256
_PROBE_STEPS = 64


@functools.lru_cache(maxsize=1)
def probe_games(rules: Rules) -> Games:
    """A fixed sample of positions to try an agent on.

    They come from games that begin in every round, with scores that are likely by then. The seats bank at random,
    early in some games and late in others, and play no jokers.
    """
    random = np.random.default_rng(0)
    players = rules.num_players
    round_numbers = np.arange(_PROBE_GAMES) % rules.rounds
    starts = new_states(rules, _PROBE_GAMES)
    starts["round_number"] = round_numbers
    starts["roller"] = round_numbers % players
    starts["scores"][:, :players] = 2 * random.binomial(40 * round_numbers[:, None], 0.15, (_PROBE_GAMES, players))
    bank_chances = random.choice([0.02, 0.15, 0.15, 0.4], _PROBE_GAMES)

    env = BatchEnv(_PROBE_GAMES, seed=0, rules=rules)
    step = env.reset(start=positions_of(rules, starts))
    visited = bytearray()  # The states are joined as bytes, because `np.concatenate` would change their dtype.
    for _ in range(_PROBE_STEPS):
        visited += states_of(env.games).tobytes()
        wants_to_bank = random.random(_PROBE_GAMES) < bank_chances
        banks = wants_to_bank & step.action_masks[:, BANK]
        step = env.step(np.where(banks, BANK, PASS))
    return games_of(rules, np.frombuffer(visited, STATE))


def stated_chances(agent: Agent) -> ProbabilityFunction:
    """The agent's `probabilities` if it offers them, and otherwise a function that gives 1 to the move it makes."""
    if agent.offers_probabilities:
        return agent.probabilities
    return functools.partial(_one_hot_moves, agent)


def probed_chances(agent: Agent, games: Games, refusal: str) -> ProbabilityFunction:
    """A function that gives the agent's chance of making each move, after trying the agent on `games`.

    An agent whose `probabilities` do not fit its moves is modelled by its moves, with a warning. For an agent that is
    known to be random and offers no probabilities, the function gives a sample of its moves.

    Args:
        agent: The agent to model.
        games: The positions to try it on.
        refusal: How an error begins, such as "cannot exploit odds".

    Raises:
        InputError: The agent's play depends on more than the position, as far as these games show.
    """
    memory = describe_memory(agent)
    if memory is not None:
        raise InputError(f"{refusal}: {memory}")
    if agent.is_random and not agent.offers_probabilities:
        return stated_chances(agent)

    moves = _one_hot_moves(agent, games)
    if agent.offers_probabilities:
        probabilities = agent.probabilities(games)
        if _moves_fit(moves, probabilities):
            if not _answers_alike_again(agent.probabilities, games, probabilities):
                raise InputError(f"{refusal}: its probabilities() depend on a game's id or on what it has seen before")
            return agent.probabilities

    by_moves = functools.partial(_one_hot_moves, agent)
    if not _answers_alike_again(by_moves, games, moves):
        lack = "it offers no probabilities()"
        if agent.offers_probabilities:
            lack = "its probabilities() are not those of its moves"
        raise InputError(
            f"{refusal}: its play is random, or depends on a game's id or on what it has seen before, and {lack}"
        )
    if agent.offers_probabilities:
        warn(f"the probabilities() of {agent.name} are not those of its moves, so it is judged by its moves")
    return by_moves


def describe_memory(agent: Agent) -> str | None:
    """Why the agent's play may depend on more than the position, as a clause for an error. None if nothing says so."""
    if agent.members != (agent,):
        return (
            "it is a mixture, and the best response to one needs a memory of which member has shown itself. "
            "For a bracket round that answer, use evaluate.py --exploit"
        )
    history = describe_history(agent)
    if history is not None:
        return f"{history}, and not on the position alone"
    if agent.watches or agent.hears_game_over:
        method = "watch" if agent.watches else "game_over"
        return f"its play may depend on what it remembers of a game, since it has {method}()"
    return None


def _one_hot_moves(agent: Agent, games: Games) -> Doubles:
    return one_hot(agent.act(games), games.rules)


def _answers_alike_again(chances: ProbabilityFunction, games: Games, first_answer: Doubles) -> bool:
    """Whether `chances` repeats its first answer when it is shown the same positions under shuffled ids."""
    shuffled_ids = np.random.default_rng(0).permutation(games.ids)
    renumbered = games_of(games.rules, states_of(games), shuffled_ids)
    return np.allclose(chances(renumbered), first_answer, rtol=0, atol=1e-6)


def _moves_fit(moves: Doubles, probabilities: Doubles) -> bool:
    """Whether these one-hot moves could have been drawn with these probabilities.

    No move may be impossible. Each action, and the likeliest action of each game, must be taken about as often as
    the probabilities say.
    """
    rows = np.arange(len(probabilities))
    likeliest = probabilities.argmax(axis=1)
    observed = np.column_stack([moves, moves[rows, likeliest]])
    expected = np.column_stack([probabilities, probabilities[rows, likeliest]])
    residuals = observed - expected
    variances = (expected * (1 - expected)).sum(axis=0)
    allowed = DEVIATIONS * np.sqrt(variances + 1)

    all_possible = abs(residuals).max() < 1
    counts_fit = abs(residuals.sum(axis=0)) < allowed
    return bool(all_possible and counts_fit.all())
