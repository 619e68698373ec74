"""What a learner holds comes back when its run is resumed, or else the learner is refused at the start."""

import collections
import copy
import itertools
import json
import logging
import random
import time
import types
import warnings
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import QUIET

import twod_agents
from twod_agents.training import PPO, Settings, resume, train
from twod_env import InputError
from twod_env.notes import Note

SETTINGS = Settings(**QUIET | {"steps": 1600})


def stop_after(updates):
    counter = itertools.count(1)
    return lambda _: next(counter) < updates


def test_arrays_lists_and_dicts_go_on_as_if_the_run_had_not_stopped():
    learners = []

    class Keeping(PPO):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            learners.append(self)
            self.sums = np.zeros(2, np.uint16)
            self.phase = "first"
            self.recent = collections.deque(maxlen=1)
            self.by_size = collections.defaultdict(lambda: {"rows": []})
            self.tallies = [collections.Counter()]
            self.heads = {"extra": torch.nn.Linear(1, 1), "shape": abs}
            self.random = np.random.default_rng(0)
            self.others = (random.Random(0), torch.Generator().manual_seed(0), np.random.RandomState(0))
            self.teacher = twod_agents.load("random")
            self.log = logging.getLogger("keeping")

        def draw(self):
            python, of_torch, legacy = self.others
            return self.random.random(), python.random(), torch.rand(1, generator=of_torch).item(), legacy.rand()

        def advantages(self, rollout):
            batch = super().advantages(rollout)
            self.sums += 1
            self.phase += "+"
            self.recent.append(batch)
            self.by_size[2, "seats"]["rows"].append(np.float32(0.5))
            self.tallies.append(collections.Counter("aab"))
            self.heads["extra"].bias.data += 1
            self.late = {"seen": {1, 2}, "draws": np.array(self.draw())}
            self.log.debug("an update")
            return batch

    train(None, SETTINGS, "run", learner=Keeping, progress=False, callback=stop_after(2))
    stopped = learners[-1]
    steps = json.loads(Path("run/run.json").read_text())["steps"]
    resume("run", steps=steps, learner=Keeping, progress=False, callback=None)
    resumed = learners[-1]

    assert resumed is not stopped
    assert resumed.sums.tolist() == [2, 2] and resumed.sums.dtype == np.uint16
    assert resumed.phase == "first++"
    assert resumed.recent.maxlen == 1 and torch.equal(resumed.recent[0].returns, stopped.recent[0].returns)
    assert resumed.by_size == {(2, "seats"): {"rows": [0.5, 0.5]}} and resumed.by_size["new"] == {"rows": []}
    assert resumed.tallies[2].most_common(1) == [("a", 2)]
    assert resumed.heads["extra"].bias == stopped.heads["extra"].bias and resumed.heads["shape"] is abs
    assert resumed.late["seen"] == {1, 2} and np.array_equal(resumed.late["draws"], stopped.late["draws"])
    assert resumed.draw() == stopped.draw()
    assert not json.loads(Path("run/run.json").read_text())["notes"]


class RunningMean:
    def __init__(self):
        self.total = np.zeros(1)

    def add(self, _):
        self.total += 1


@pytest.mark.parametrize(
    ("make", "change"),
    [
        (RunningMean, lambda held: held.add(1)),
        (lambda: {"mean": [RunningMean()]}, lambda held: held["mean"][0].add(1)),
        (lambda: (number for number in range(9)), next),
        (list, lambda held: held.append(torch.nn.Linear(1, 1))),
    ],
)
def test_what_changes_and_cannot_come_back_is_refused(make, change):
    class Holding(PPO):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.held = make()

        def update(self, *arguments):
            change(self.held)
            return super().update(*arguments)

    with pytest.raises(InputError, match="its held is not put back"):
        train(None, SETTINGS, "run", learner=Holding, progress=False)
    assert not Path("run").exists()


def test_what_the_rehearsal_was_too_short_to_see_is_not_lost_in_silence():
    class Slow(PPO):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.copies = []

        def update(self, *arguments):
            if self.optimizer_updates == 1:
                self.copies.append(copy.deepcopy(self.network))
            return super().update(*arguments)

    train(None, SETTINGS, "run", learner=Slow, progress=False, callback=stop_after(2))
    with pytest.warns(Note, match="its learner's copies began afresh"):
        resume("run", learner=Slow, progress=False, callback=None)


@pytest.mark.parametrize("keeps_it", [False, True])
def test_an_object_that_changes_only_after_the_rehearsal_is_not_lost_in_silence(keeps_it):
    class Late(PPO):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            self.tally = types.SimpleNamespace(count=0)
            self.constants = types.SimpleNamespace(made_at=time.time())
            self.helper = types.SimpleNamespace(network=self.network)

        def update(self, *arguments):
            self.tally.count += self.optimizer_updates
            return super().update(*arguments)

        def state_dict(self):
            return super().state_dict() | ({"count": self.tally.count} if keeps_it else {})

        def load_state_dict(self, state):
            self.tally.count = state.get("count", 0)
            super().load_state_dict({name: value for name, value in state.items() if name != "count"})

    train(None, SETTINGS, "run", learner=Late, progress=False, callback=stop_after(2))
    with warnings.catch_warnings(action="ignore"):
        resume("run", learner=Late, progress=False, callback=None)
    notes = json.loads(Path("run/run.json").read_text())["notes"]
    assert [note.partition(" began afresh")[0] for note in notes] == ([] if keeps_it else ["its learner's tally"])
