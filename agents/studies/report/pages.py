from .costliest import write_costliest_decisions as write_blunders  # noqa: F401 MOVED
