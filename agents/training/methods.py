"""The table of the methods of training, and which settings belong to which method."""

from collections.abc import Collection, Iterable

from twod_env import InputError

from .common_settings import CommonSettings
from .lookahead.settings import LookaheadSettings
from .ppo.settings import Settings
from .sb3.settings import Sb3Settings
from .setting_fields import flag_of, options_of

# The settings class of each method, by the method's name.
METHODS: dict[str, type[CommonSettings]] = {
    settings_class.method: settings_class for settings_class in (Settings, Sb3Settings, LookaheadSettings)
}
DEFAULT_METHOD = Settings.method


def methods_with_setting(name: str) -> list[str]:
    """Give the methods that have a setting of this name."""
    return [method for method, settings_class in METHODS.items() if name in options_of(settings_class)]


def refuse_settings_of_other_methods(methods: Collection[str], names: Iterable[str]) -> None:
    """Refuse a setting that none of these methods has, but that another method has."""
    for name in names:
        owners = methods_with_setting(name)
        if owners and set(owners).isdisjoint(methods):
            raise InputError(
                f"{flag_of(name)} belongs to --method {' or '.join(owners)}, not {' or '.join(methods)}. Drop it"
            )
