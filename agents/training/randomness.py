"""The global random generators, which libraries and users' code draw from."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np


@contextlib.contextmanager
def own_randomness(key: int) -> Iterator[None]:
    """Seed them for a piece of work, and put them back. So it neither depends on other work nor disturbs it."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(key)
        np.random.seed(key % 2**32)
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus))
            for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
                generator.manual_seed(key)
        yield
