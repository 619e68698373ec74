"""Turning the spellings in a run's settings, such as "odds", "runs/a" and "mine.py:Net", into specs."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from ..loading.parsing import parse
from ..loading.spec import FromCode, Spec
from ..storage.records import without_folders
from .common_settings import AGENT_LIST_SETTINGS, CODE_SETTINGS, CommonSettings
from .run import NamedAgents
from .setting_fields import options_of
from .user_code import CodeLoader, CodeSetting, UserCode


def spellings_in(settings: CommonSettings, name: str) -> tuple[str, ...]:
    """Give the agents or the code that one setting names. A setting that is unset, or that the method lacks, has none.

    A choice among our own networks, such as "mlp", is not a spelling.
    """
    value = settings.field_values().get(name)
    if not value or value in options_of(type(settings))[name].choices:
        return ()
    return value if isinstance(value, tuple) else (value,)


class Resolver:
    """Parses each spelling of one command once. A spec reads its file once, so all steps of planning see one version.

    Args:
        trust_code: Let a run that is named as an agent import its own network, and a resumed run import its code.
        code_loader: The loader that has already run some of the command's code, if any has. If it has a snapshot,
            every agent is frozen in that snapshot too.
    """

    def __init__(self, trust_code: bool = False, code_loader: CodeLoader | None = None) -> None:
        self.trust_code = trust_code
        self.code_loader = code_loader or CodeLoader()
        self._agent_specs: dict[str, Spec] = {}

    def agent_spec(self, spelling: str) -> Spec:
        """Give the spec of an agent. Two spellings of one path give the same spec."""
        if spelling not in self._agent_specs:
            spec = parse(spelling, self.trust_code)
            if self.code_loader.snapshot is not None:
                spec = spec.frozen(self.code_loader.snapshot)
            self._agent_specs[spelling] = self._agent_specs.setdefault(str(spec), spec)
        return self._agent_specs[spelling]

    def specs_in(self, settings: CommonSettings, name: str) -> tuple[Spec, ...]:
        """Give the specs of the agents or the code that one setting names."""
        if name in CODE_SETTINGS:
            spec = self._code_spec(settings, name)
            return () if spec is None else (spec,)
        return tuple(self.agent_spec(spelling) for spelling in spellings_in(settings, name))

    def _code_spec(self, settings: CommonSettings, name: str) -> FromCode | None:
        spellings = spellings_in(settings, name)
        return self.code_loader.parse(spellings[0]) if spellings else None

    def with_full_spellings(self, settings: CommonSettings) -> CommonSettings:
        """Give the settings with agents and code spelled by whole paths, so that they are found from any folder."""
        changes: dict[str, Any] = {}
        for name in ("init", *AGENT_LIST_SETTINGS, *CODE_SETTINGS):
            specs = self.specs_in(settings, name)
            full_spellings = tuple(str(spec) for spec in specs)
            if full_spellings != spellings_in(settings, name):
                changes[name] = specs if name in AGENT_LIST_SETTINGS else specs[0]
        return settings.changed(**changes) if changes else settings

    def agents_in(self, settings: CommonSettings) -> NamedAgents:
        return NamedAgents(
            start=self.agent_spec(settings.init) if settings.init else None,
            opponents=self.specs_in(settings, "opponent"),
            curve_opponents=self.specs_in(settings, "curve_against"),
        )

    def user_code_in(self, settings: CommonSettings, objects: Mapping[str, object]) -> UserCode:
        """Give the user's code that the settings name. `objects` has the code that was given as objects."""

        def code_for(name: str) -> CodeSetting:
            spec = self._code_spec(settings, name)
            if spec is not None and name == "callback":
                spec = dataclasses.replace(spec, code=dataclasses.replace(spec.code, reads_arguments=False))
            return CodeSetting(spec, objects.get(name), self.code_loader)

        return UserCode(network=code_for("network"), learner=code_for("learner"), callback=code_for("callback"))

    def settings_naming_code(self, settings: CommonSettings) -> list[str]:
        """Give the names of the settings for which Python code must be run, be it an agent's or the learner's."""
        names = []
        for name in (*AGENT_LIST_SETTINGS, *CODE_SETTINGS):
            if any(spec.includes_code for spec in self.specs_in(settings, name)):
                names.append(name)
        return names

    def are_same_values(self, name: str, first: Any, second: Any) -> bool:
        """Compare two values of a setting. A file may have moved to another folder, and a class to another file."""
        return bool(self._without_location(name, first) == self._without_location(name, second))

    def _without_location(self, name: str, value: Any) -> Any:
        if name in CODE_SETTINGS and value:
            spec = self.code_loader.parse(value)
            if spec is not None:
                return spec.code.name, spec.code.call
        return without_folders(value)
