"""The state of the whole process that training changes for a while: the global random generators and torch's setup."""

import contextlib
import random
import sys
from collections.abc import Iterator

import numpy as np

from twod_env.extras import need_extra

from ..networks.batching import one_blas_thread
from ..networks.precision import float32_by_default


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
            stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
            torch.default_generator.manual_seed(seed)
            for gpu in gpus:
                torch.cuda.default_generators[gpu].manual_seed(seed)
            if torch.mps.device_count():
                stack.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
                torch.mps.manual_seed(seed)
        yield


def choose_device(name: str) -> str:
    """Give the torch device that the setting `device` names. "auto" is the machine's accelerator, or else the CPU."""
    if name != "auto":
        return name
    accelerator = need_extra("train", "torch").accelerator.current_accelerator(check_available=True)
    return "cpu" if accelerator is None else str(accelerator)


@contextlib.contextmanager
def computing_on(threads: int) -> Iterator[None]:
    """Set up torch to compute fast, in float32 and on so many threads, and put the caller's setup back afterwards."""
    torch = need_extra("train", "torch")
    threads_before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # The optimiser's averages for dead units decay into these slow numbers.
    try:
        with one_blas_thread(), float32_by_default():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads_before)
