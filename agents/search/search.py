from .lookahead import LookaheadAgent, new_search  # noqa: F401 MOVED
from .lookahead_kernels import Search, run_search  # noqa: F401 MOVED
