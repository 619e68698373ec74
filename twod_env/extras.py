"""Importing the optional dependencies, which pip installs as extras."""

import importlib
from types import ModuleType


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def need_extra(extra: str, module: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'this needs {module}. In the twod_env checkout, run: pip install ".[{extra}]"'
        ) from error
