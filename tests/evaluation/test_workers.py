"""No result depends on the number of processes that play the games."""

from pathlib import Path

import pytest
from helpers import FIRST_DEMO

import twod_agents
from twod_agents import Mixture, Study

AGENTS_IN_A_FILE = """
def bold(observations, masks):
    return (masks[:, 1] & (observations[:, 29] > 0.5)) * 1

def clumsy(observations, masks):
    return masks[:, 0] * 1  # BANK, which is illegal in a joker window
"""


def every_kind_of_agent(workers):
    """Each match has several blocks."""
    mixture = Mixture(["random", Mixture(["ppo-2p", "odds"])])
    agents = [FIRST_DEMO, "mine.py:bold", "mine.py:clumsy", lambda _, masks: masks[:, 1] * 1, mixture]
    return Study(agents, ["random"], games=4200, sample=True, illegal="pass", workers=workers).run()


def judged_search(workers):
    return Study(["rollout1"], ["random"], games=60, luck_adjusted=True, grade=True, workers=workers).run()


def round_robin(workers):
    return twod_agents.payoffs(["hold20", "odds", "random"], games=300, workers=workers)


def benchmark(workers):
    entries = {"object": [lambda _, masks: masks[:, 1] * 1], "bots": ["hold9", "odds"]}
    return twod_agents.benchmark(entries, ["table"], games=200, cache=None, workers=workers)


@pytest.mark.slow
def test_workers_change_nothing():
    Path("mine.py").write_text(AGENTS_IN_A_FILE)
    for evaluation in (every_kind_of_agent, judged_search, round_robin, benchmark):
        assert evaluation(workers=1) == evaluation(workers=2), evaluation.__name__
