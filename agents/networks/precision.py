"""Networks compute in float32, whatever a program has made torch's default type."""

import contextlib
from collections.abc import Iterator

from twod_env.extras import need_extra


@contextlib.contextmanager
def float32_by_default() -> Iterator[None]:
    """Make float32 the type of torch's new tensors, and put the caller's default back afterwards."""
    torch = need_extra("train", "torch")
    default_before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        yield
    finally:
        torch.set_default_dtype(default_before)
