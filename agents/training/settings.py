from .lookahead.settings import LookaheadSettings  # noqa: F401 MOVED
from .methods import METHODS  # noqa: F401 MOVED
from .methods import methods_with_setting as owners_of  # noqa: F401 MOVED
