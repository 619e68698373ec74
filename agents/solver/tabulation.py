from .grid import TRUNCATION_ERROR  # noqa: F401 MOVED
