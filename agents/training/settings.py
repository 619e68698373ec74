"""The table of methods. The first is the default."""

from collections.abc import Collection, Iterable

from twod_env import InputError

from .lookahead.settings import LookaheadSettings
from .options import CommonSettings, flag_of, options_of
from .ppo.settings import Settings
from .sb3.settings import Sb3Settings

METHODS: dict[str, type[CommonSettings]] = {kind.method: kind for kind in (Settings, Sb3Settings, LookaheadSettings)}
DEFAULT_METHOD = next(iter(METHODS))


def owners_of(name: str) -> list[str]:
    """The methods that have this setting."""
    return [method for method, kind in METHODS.items() if name in options_of(kind)]


def refuse_other_methods(methods: Collection[str], names: Iterable[str]) -> None:
    """Refuse a setting that belongs to none of these methods, but to another."""
    for name in names:
        if (owners := owners_of(name)) and not set(owners) & set(methods):
            raise InputError(
                f"{flag_of(name)} belongs to --method {' or '.join(owners)}, not {' or '.join(methods)}. Drop it"
            )
