"""The state of the whole process that training changes for a while: the global random generators and torch's setup."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np

from twod_env.extras import need_extra

from ..networks.batching import one_blas_thread


@contextlib.contextmanager
def isolated_randomness(seed: int) -> Iterator[None]:
    """Seed the global generators of Python, NumPy and torch for a piece of work, and put them back afterwards.

    So the weights do not depend on what a callback or the learning curve draws, and the caller's draws are left alone.
    """
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed % 2**32)
        torch = sys.modules.get("torch")  # A method that needs no torch must not import it.
        if torch:
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus))
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                torch.cuda.default_generators[gpu].manual_seed(seed)
        yield


@contextlib.contextmanager
def computing_on(threads: int) -> Iterator[None]:
    """Set up torch to compute fast on so many threads, and put the caller's setup back afterwards."""
    torch = need_extra("train", "torch")
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # The optimiser's averages for dead units decay into these slow numbers.
    try:
        with one_blas_thread():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)
