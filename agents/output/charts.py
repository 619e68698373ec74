from .curves import draw_curves  # noqa: F401 MOVED
from .figures import figure  # noqa: F401 MOVED
from .figures import shortened as fitted  # noqa: F401 MOVED
from .figures import use_log_scale as log_scale  # noqa: F401 MOVED
