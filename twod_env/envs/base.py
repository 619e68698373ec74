from .registration import ENV_ID  # noqa: F401 MOVED
from .spaces import observation_box  # noqa: F401 MOVED
