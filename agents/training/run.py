"""A run, as it is handed to a learner, and the global random generators that it works under."""

import contextlib
import dataclasses
import importlib
import importlib.util
import random
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from twod_env import InputError, Rules
from twod_env.game import Agent

from ..loading.specs import FromCode, Mixed, Spec, load, parse
from ..storage.records import Progress, RunRecord, without_folders
from ..storage.run_folder import POLICY_FILE, RUN_FILE, versions
from ..usercode.code import Code, Program
from ..usercode.neighbours import ImportScope
from .options import CODE_SETTINGS, CommonSettings


@dataclasses.dataclass(frozen=True)
class Run:
    """What a run is to do. Its settings are settled, and spell agents and code so that any folder finds them.

    Attributes:
        specs: Those agents and that code, by their spelling.
        met: Everyone that its weights have trained against.
        starts: Every agent that its weights descend from by `--init`.
        inputs: A digest of each of `specs`, as it was when the run last took it.
        named_again: The settings that were given to a run that is resumed.
        objects: The user's code that was given as itself or has been run, under the name of its setting.
        programs: The files that were run for that, each once.
    """

    folder: Path
    rules: Rules
    settings: CommonSettings
    specs: Mapping[str, Spec]
    met: Sequence[str] = ()
    starts: Sequence[str] = ()
    notes: list[str] = dataclasses.field(default_factory=list)
    inputs: Mapping[str, str] = dataclasses.field(default_factory=dict)
    named_again: Collection[str] = ()
    objects: dict[str, Any] = dataclasses.field(default_factory=dict)
    programs: dict[object, Program] = dataclasses.field(default_factory=dict)

    def named(self, *settings: str) -> list[Spec]:
        """The agents or the code that these settings name."""
        return [self.specs[each] for name in settings for each in spellings_in(self.settings, name)]

    def agent(self, spelling: str, rules: Rules | None = None) -> Agent:
        """A fixed agent to meet."""
        return load(self.specs[spelling], rules or self.rules, sample=getattr(self.settings, "sample", None))

    def opponent(self, rules: Rules) -> Agent:
        """The setting's agent, or the mixture of its agents."""
        specs = self.named("opponent")
        return load(Mixed.of(specs) if specs[1:] else specs[0], rules, sample=getattr(self.settings, "sample", None))

    def code(self, name: str) -> Any:
        """The user's own network, learner or callback, or None."""
        for spec in self.named(name) if name not in self.objects else ():
            assert isinstance(spec, FromCode)
            if spec.code.where not in self.programs:
                self.programs[spec.code.where] = spec.code.run()
            self.objects[name] = spec.code.value_in(self.programs[spec.code.where])
        return self.objects.get(name)

    def imports_of(self, name: str) -> ImportScope:
        """Gives a context in which that code finds the modules beside it."""
        programs = [self.programs.get(cast(FromCode, spec).code.where) for spec in self.named(name)]
        return programs[0].neighbours.importable if programs and programs[0] else contextlib.nullcontext

    def module(self, name: str) -> Any:
        """A module of its method, imported only now since it may bring torch."""
        return importlib.import_module(f".{self.settings.method}.{name}", __package__)

    def has_checkpoint(self, name: str) -> bool:
        """A policy without its checkpoint counts too, so that resuming fails and does not start over it."""
        return (self.folder / name).exists() or (self.folder / POLICY_FILE).exists()

    def check_checkpoint(self, rules: Rules, shape: Mapping[str, Any]) -> None:
        """Refuse a checkpoint that was made with other rules or settings than the run has now."""
        if rules != self.rules:
            raise InputError(f"the checkpoint in {self.folder} has other rules than the run ({self.rules})")
        for name, found in shape.items():
            if found != (wanted := getattr(self.settings, name)):
                raise InputError(f"the checkpoint has {name} {found}, but {RUN_FILE} says {wanted}. Change that back")

    def share_done(self, progress: Progress) -> float:
        steps, minutes = self.settings.steps, self.settings.minutes
        shares = (progress.steps / steps if steps else 0, progress.seconds / (60 * minutes) if minutes else 0)
        return min(1.0, max(shares))

    def record(self, progress: Progress, stopped_early: bool = False) -> RunRecord:
        callback = self.objects.get("callback")
        return RunRecord(
            rules=self.rules.to_dict(),
            finished=self.share_done(progress) >= 1,
            stopped_early=stopped_early,
            seconds=round(progress.seconds, 1),
            notes=list(self.notes),
            unsaved_callback=parse(callback).name if callback is not None and not self.settings.callback else None,
            method=self.settings.method,
            steps=progress.steps,
            met=list(self.met),
            starts=list(self.starts),
            settings=self.settings.to_dict(),
            inputs=dict(self.inputs),
            versions=versions(*self.settings.libraries),
        )

    def training(self, progress: Progress) -> dict[str, Any]:
        """What the agent's own file says of the run."""
        record, keys = self.record(progress), ("method", "steps", "met", "starts", "notes", "settings", "versions")
        return without_folders({key: getattr(record, key) for key in keys})


def spellings_in(settings: CommonSettings, name: str) -> tuple[str, ...]:
    value = getattr(settings, name, None)
    if not value or (name in CODE_SETTINGS and not Code.parse(value)):
        return ()
    return value if isinstance(value, tuple) else (value,)


@contextlib.contextmanager
def own_randomness(key: int) -> Iterator[None]:
    """Seed the global generators for a piece of work, and put them back. So no work depends on other work."""
    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        random.seed(key)
        np.random.seed(key % 2**32)
        if torch := sys.modules.get("torch"):
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            stack.enter_context(torch.random.fork_rng(gpus))
            for generator in (torch.default_generator, *(torch.cuda.default_generators[gpu] for gpu in gpus)):
                generator.manual_seed(key)
        yield
