"""Bradley-Terry ratings on the Elo scale, with intervals from the profile likelihood."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from twod_env.core import Doubles

from ..matches.intervals import Z95, Interval, Sample

_ELO_PER_LOGIT = 400 / math.log(10)
_FAR = 30.0  # logits. A bound that is not found this far out does not exist.


def _fit(design: Doubles, wins: Doubles, losses: Doubles, offset: Any = 0.0, start: Any = 0.0) -> tuple[Doubles, float]:
    """The x that makes `design @ x + offset` the likeliest logits, and its deviance, by damped Newton steps."""

    def deviance(x: Doubles) -> float:
        logits = design @ x + offset
        return 2 * float(wins @ np.logaddexp(0, -logits) + losses @ np.logaddexp(0, logits))

    x = np.zeros(design.shape[1]) + start
    now = deviance(x)
    for _ in range(200):
        expected = (1 + np.tanh((design @ x + offset) / 2)) / 2
        curvature = design.T * ((wins + losses) * expected * (1 - expected)) @ design
        step = np.linalg.solve(curvature + 1e-7 * np.eye(len(x)), design.T @ (wins - (wins + losses) * expected))
        step *= 5 / max(abs(step).max(initial=0), 5)
        while (then := deviance(x + step)) > now and abs(step).max() > 1e-9:
            step /= 2
        x, now, gain = x + step, then, now - then
        if gain < 1e-7:
            break
    return x, now


def _bound(design: Doubles, agent: int, side: int, wins: Doubles, losses: Doubles, spread: float) -> float:
    """The strength, above (1) or below (-1) the likeliest, at which the profile likelihood has fallen too far."""
    from scipy.linalg import null_space
    from scipy.optimize import brentq

    count = design.shape[1]
    # One imagined game goes this bound's way. Without it a rare upset that has not come yet is ruled out too soon.
    own = side * design[:, agent] / (count - 1)
    wins, losses = wins + own.clip(0), losses + (-own).clip(0)
    centred = null_space(np.ones((1, count)))
    fitted, least = _fit(design @ centred, wins, losses)
    along = design[:, agent] * count / (count - 1)  # raises this agent by 1 and keeps the mean
    others = null_space(np.array([np.ones(count), np.eye(count)[agent]]))
    strengths, across = centred @ fitted, design @ others

    def excess(strength: float) -> float:
        deviance = _fit(across, wins, losses, strength * along, strengths @ others)[1]
        return math.sqrt(max(deviance - least, 0)) - math.sqrt(spread) * Z95

    for reach in (0.5, 3, _FAR):
        if excess(strengths[agent] + side * reach) > 0:
            return brentq(excess, strengths[agent], strengths[agent] + side * reach, xtol=1e-4)
    return side * math.inf


def bradley_terry(count: int, matches: Mapping[tuple[int, int], Sample]) -> list[tuple[float, Interval]]:
    """Elo-scale ratings that average 0, with 95% intervals, from the first agent's shares in each pairing.

    An end is infinite where the games give no bound.
    """
    from scipy.linalg import null_space

    design = np.zeros((len(matches), count))
    for row, (first, second) in enumerate(matches):
        design[row, first], design[row, second] = 1, -1
    wins = np.array([sample.bounded(sample.mean) * sample.count for sample in matches.values()])
    losses = np.array([sample.count for sample in matches.values()]) - wins
    centred, pad = null_space(np.ones((1, count))), 0.25 / (count - 1)  # The pad only keeps a clean sweep finite.
    strengths = centred @ _fit(design @ centred, wins + pad, losses + pad)[0]

    # Ties, and taking luck out, make results less noisy than the model's coin flips: by the sandwich's ratio.
    games, _, variances = np.array([sample.padded() for sample in matches.values()]).T
    expected = (1 + np.tanh(design @ strengths / 2)) / 2
    weights = np.square(np.linalg.pinv(design.T * (games * expected * (1 - expected)) @ design, 1e-12) @ design.T)
    padded = (expected * (wins + losses) + Z95**2 / 2) / games  # as the variances are
    spreads = weights @ (games * variances) / (weights @ (games * padded * (1 - padded)))

    rated = []
    for agent, strength in enumerate(strengths.tolist()):
        low, high = (_bound(design, agent, side, wins, losses, float(spreads[agent])) for side in (-1, 1))
        interval = min(low, strength) * _ELO_PER_LOGIT, max(high, strength) * _ELO_PER_LOGIT
        rated.append((strength * _ELO_PER_LOGIT, interval))
    return rated
