"""Bradley-Terry ratings on the Elo scale, with intervals from the profile likelihood.

In the model each agent has a strength, and the difference between two strengths is the logit of the first agent's
chance to win. The strengths have a mean of 0.
"""

import dataclasses
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from twod_env.core import Doubles

from ..matches.intervals import Z95, Interval, Sample

_ELO_PER_LOGIT = 400 / math.log(10)
_REACHES = (0.5, 3, 30.0)  # How far an interval's end is looked for, in logits. Beyond the last there is no end.
_MAX_NEWTON_STEPS = 200
_MAX_STEP = 5  # in logits
_LOWER = -1
_UPPER = 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Rating:
    """An agent's Bradley-Terry rating in a tournament.

    Attributes:
        agent: The agent's name.
        elo: The rating on the Elo scale, with a mean of 0 over the agents.
        ci95: The interval of `elo`, which covers the noise of the games alone. It comes from the profile likelihood,
            scaled for ties, with one imagined game in each end's direction. An end is infinite (null in JSON) where
            the games give no bound.
        adjusted_elo: With `luck_adjusted`, the rating from luck-adjusted shares.
        adjusted_ci95: The interval of `adjusted_elo`.
    """

    agent: str
    elo: float
    ci95: Interval
    adjusted_elo: float | None = None
    adjusted_ci95: Interval | None = None


class _Pairings(NamedTuple):
    """The games of a round robin, with a row for each pairing.

    Attributes:
        design: Pairings x agents: 1 for the first agent and -1 for the second, so `design @ strengths` gives logits.
        wins: The sum of the first agent's shares.
        losses: The sum of the second agent's shares.
    """

    design: Doubles
    wins: Doubles
    losses: Doubles


class _Fit(NamedTuple):
    coefficients: Doubles
    deviance: float  # -2 times the log-likelihood


def bradley_terry(count: int, matches: Mapping[tuple[int, int], Sample]) -> list[tuple[float, Interval]]:
    """Rate `count` agents on the Elo scale, and give each one's rating with its 95% interval.

    An end of an interval is infinite where the games give no bound.

    Args:
        matches: The first agent's shares in each pairing, by the indices of the two agents.
    """
    pairings = _pairings_of(count, matches)
    imagined = 0.25 / (count - 1)  # These games only keep the rating finite for an agent that won every game.
    strengths, _ = _likeliest_strengths(pairings.design, pairings.wins + imagined, pairings.losses + imagined)
    dispersions = _dispersions(pairings, strengths, list(matches.values()))

    ratings = []
    for agent, strength in enumerate(strengths.tolist()):
        dispersion = float(dispersions[agent])
        low = min(_interval_end(pairings, agent, _LOWER, dispersion), strength)
        high = max(_interval_end(pairings, agent, _UPPER, dispersion), strength)
        ratings.append((strength * _ELO_PER_LOGIT, (low * _ELO_PER_LOGIT, high * _ELO_PER_LOGIT)))
    return ratings


def _pairings_of(count: int, matches: Mapping[tuple[int, int], Sample]) -> _Pairings:
    design = np.zeros((len(matches), count))
    for row, (first, second) in enumerate(matches):
        design[row, first] = 1
        design[row, second] = -1
    wins = np.array([shares.bounded(shares.mean) * shares.count for shares in matches.values()])
    games = np.array([shares.count for shares in matches.values()])
    return _Pairings(design, wins, games - wins)


def _likeliest_strengths(design: Doubles, wins: Doubles, losses: Doubles) -> tuple[Doubles, float]:
    """The maximum-likelihood strengths with a mean of 0, and their deviance."""
    from scipy.linalg import null_space

    zero_mean_basis = null_space(np.ones((1, design.shape[1])))
    fit = _logistic_regression(design @ zero_mean_basis, wins, losses)
    return zero_mean_basis @ fit.coefficients, fit.deviance


def _dispersions(pairings: _Pairings, strengths: Doubles, samples: Sequence[Sample]) -> Doubles:
    """For each agent, the variance of its strength as a multiple of the variance that the model would give.

    The model takes a game for a coin flip. Ties, and taking the luck out, make games less noisy than that. The sandwich
    estimator gives the real variance.
    """
    design = pairings.design
    games, _, variances = np.array([sample.padded() for sample in samples]).T
    expected = _win_chances(design @ strengths)
    information = design.T * (games * expected * (1 - expected)) @ design
    influence = np.square(np.linalg.pinv(information, 1e-12) @ design.T)  # agents x pairings
    # The coin flips get the same imagined games as `Sample.padded` adds to the real variances.
    padded = (expected * (pairings.wins + pairings.losses) + Z95**2 / 2) / games
    real_variances = influence @ (games * variances)
    model_variances = influence @ (games * padded * (1 - padded))
    return real_variances / model_variances


def _interval_end(pairings: _Pairings, agent: int, side: int, dispersion: float) -> float:
    """The strength of this agent, on one `side` of the likeliest, at which the profile likelihood has fallen too far.

    The profile likelihood of a strength is the likelihood after all other strengths have been fitted again.
    """
    from scipy.linalg import null_space
    from scipy.optimize import brentq

    design = pairings.design
    count = design.shape[1]
    # One imagined game goes this end's way. Without it, a rare upset that has not come yet is ruled out too soon.
    imagined = side * design[:, agent] / (count - 1)
    wins = pairings.wins + imagined.clip(0)
    losses = pairings.losses + (-imagined).clip(0)
    strengths, least_deviance = _likeliest_strengths(design, wins, losses)

    # How the logits change if this agent gains 1 and the others lose evenly, so that the mean stays.
    agent_direction = design[:, agent] * count / (count - 1)
    # A basis of the changes that keep both the mean and this agent's strength.
    others_basis = null_space(np.array([np.ones(count), np.eye(count)[agent]]))
    others_design = design @ others_basis
    others_start = strengths @ others_basis

    def excess(strength: float) -> float:
        """Above 0 if the strength lies outside the interval."""
        fit = _logistic_regression(others_design, wins, losses, strength * agent_direction, others_start)
        return math.sqrt(max(fit.deviance - least_deviance, 0)) - math.sqrt(dispersion) * Z95

    for reach in _REACHES:
        far_strength = strengths[agent] + side * reach
        if excess(far_strength) > 0:
            return brentq(excess, strengths[agent], far_strength, xtol=1e-4)
    return side * math.inf


def _logistic_regression(
    design: Doubles, wins: Doubles, losses: Doubles, offset: Doubles | float = 0.0, start: Doubles | float = 0.0
) -> _Fit:
    """Find the coefficients that make `design @ coefficients + offset` the likeliest logits, by damped Newton steps."""

    def fit_at(coefficients: Doubles) -> _Fit:
        logits = design @ coefficients + offset
        return _Fit(coefficients, 2 * float(wins @ np.logaddexp(0, -logits) + losses @ np.logaddexp(0, logits)))

    games = wins + losses
    ridge = 1e-7 * np.eye(design.shape[1])  # It keeps the curvature invertible when some chances are 0 or 1.
    fit = fit_at(np.zeros(design.shape[1]) + start)
    for _ in range(_MAX_NEWTON_STEPS):
        expected = _win_chances(design @ fit.coefficients + offset)
        gradient = design.T @ (wins - games * expected)
        curvature = design.T * (games * expected * (1 - expected)) @ design
        step = np.linalg.solve(curvature + ridge, gradient)
        step *= _MAX_STEP / max(abs(step).max(initial=0), _MAX_STEP)

        next_fit = fit_at(fit.coefficients + step)
        while next_fit.deviance > fit.deviance and abs(step).max() > 1e-9:
            step /= 2
            next_fit = fit_at(fit.coefficients + step)
        improvement = fit.deviance - next_fit.deviance
        fit = next_fit
        if improvement < 1e-7:
            break
    return fit


def _win_chances(logits: Doubles) -> Doubles:
    """The logistic function, in a form that cannot overflow."""
    return (1 + np.tanh(logits / 2)) / 2
