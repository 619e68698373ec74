"""A run of training, as planning gives it and as the loop and the learners read it."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError, Rules
from twod_env.game import Agent

from ..loading.load import load, load_without_rules_note
from ..loading.parsing import parse
from ..loading.spec import Mixed, Spec
from ..storage.records import Progress, RunRecord, without_folders
from ..storage.revisions import PRESENT_REVISIONS
from ..storage.run_folder import POLICY_FILE, RUN_FILE, versions
from .common_settings import CommonSettings
from .user_code import UserCode


@dataclasses.dataclass(frozen=True)
class NamedAgents:
    """The agents that a run's settings name.

    Attributes:
        start: The trained agent whose weights the run starts from, by the setting `init`.
        opponents: The fixed agents to train against, by `opponent`. There are none in self-play.
        curve_opponents: The agents that the learning curve is measured against, by `curve_against`.
    """

    start: Spec | None
    opponents: tuple[Spec, ...]
    curve_opponents: tuple[Spec, ...]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Run:
    """All that a run of training is to do.

    Attributes:
        rules: The rules to train under.
        settings: The settings, with their defaults filled in and with agents and code spelled by whole paths.
        agents: The agents that the settings name.
        user_code: The user's own network, learner and callback.
        folder: The run's folder. A new run gets it when it is started.
        opponents_met: Everyone whom the weights have trained against, in this run or before it.
        ancestors: Every agent that the weights descend from by `init`, the nearest first.
        notes: What a reader of the run's results should know. A learner may add to this list.
        input_digests: A digest of the files of each agent and each piece of code, by its spelling.
        named_again: The names of the settings that the user gave when resuming the run.
        earlier_steps: The steps that a resumed run had taken before it was resumed.
        earlier_revisions: The revisions of the method's learning that took those steps.
    """

    rules: Rules
    settings: CommonSettings
    agents: NamedAgents
    user_code: UserCode
    folder: Path = Path()
    opponents_met: Sequence[str] = ()
    ancestors: Sequence[str] = ()
    notes: list[str] = dataclasses.field(default_factory=list)
    input_digests: Mapping[str, str] = dataclasses.field(default_factory=dict)
    named_again: Collection[str] = ()
    earlier_steps: int = 0
    earlier_revisions: Sequence[int] = ()

    def load_agent(self, spec: Spec, rules: Rules | None = None) -> Agent:
        """Make one of the run's `agents`, for the run's rules or for those of one of its tables."""
        return load(spec, rules or self.rules, sample=self.settings.policies_sample)

    def load_start(self) -> Agent:
        """Make the agent that the run starts from. The run must have one."""
        assert self.agents.start is not None
        return load_without_rules_note(self.agents.start, self.rules, sample=self.settings.policies_sample)

    def opponent(self, rules: Rules) -> Agent:
        """Make the fixed opponent for a table with these rules. Several opponents make an even mixture."""
        specs = self.agents.opponents
        spec = specs[0] if len(specs) == 1 else Mixed.of(specs)
        return self.load_agent(spec, rules)

    def has_checkpoint(self, name: str) -> bool:
        """Tell whether the learner must resume from the checkpoint file of this name.

        A policy whose checkpoint is lost counts too, so that resuming fails and does not overwrite that policy.
        """
        return (self.folder / name).exists() or (self.folder / POLICY_FILE).exists()

    def check_checkpoint(self, rules: Rules, shape: Mapping[str, Any]) -> None:
        """Refuse a checkpoint whose rules, or whose settings in `shape`, differ from the run's."""
        if rules != self.rules:
            raise InputError(f"the checkpoint in {self.folder} has other rules than the run ({self.rules})")
        values = self.settings.field_values()
        for name, saved in shape.items():
            if saved != values[name]:
                raise InputError(
                    f"the checkpoint has {name} {saved}, but {RUN_FILE} says {values[name]}. Change that back"
                )

    def share_done(self, progress: Progress) -> float:
        """Give how much of the run is done, from 0 to 1, by whichever of its steps and its minutes is further on."""
        steps = self.settings.steps
        minutes = self.settings.minutes
        share_of_steps = progress.steps / steps if steps else 0
        share_of_time = progress.seconds / (60 * minutes) if minutes else 0
        return min(1.0, max(share_of_steps, share_of_time))

    def is_finished(self, progress: Progress) -> bool:
        return self.share_done(progress) >= 1

    def revisions(self, progress: Progress) -> list[int]:
        """Give the revisions of the method's learning that have taken the run's steps, oldest first."""
        present = PRESENT_REVISIONS[self.settings.method]
        if not self.earlier_steps:
            return [present]
        if progress.steps == self.earlier_steps or present in self.earlier_revisions:
            return list(self.earlier_revisions)
        return [*self.earlier_revisions, present]

    def record(self, progress: Progress, stopped_early: bool = False) -> RunRecord:
        """Give the content of the run's run.json."""
        callback_object = self.user_code.callback.given_object
        unsaved_callback = None if callback_object is None else parse(callback_object).name
        return RunRecord(
            rules=self.rules.to_dict(),
            finished=self.is_finished(progress),
            stopped_early=stopped_early,
            seconds=round(progress.seconds, 1),
            notes=list(self.notes),
            unsaved_callback=unsaved_callback,
            curve_names=[spec.name for spec in self.agents.curve_opponents],
            method=self.settings.method,
            steps=progress.steps,
            revisions=self.revisions(progress),
            met=list(self.opponents_met),
            starts=list(self.ancestors),
            settings=self.settings.to_dict(),
            inputs=dict(self.input_digests),
            versions=versions(*self.settings.libraries),
        )

    def training(self, progress: Progress) -> dict[str, Any]:
        """Give the account of its training that is stored in the agent's file, which is a part of run.json.

        People publish that file, so the account names no folder.
        """
        record = self.record(progress)
        published = {
            "method": record.method,
            "steps": record.steps,
            "met": record.met,
            "starts": record.starts,
            "notes": record.notes,
            "settings": record.settings,
            "versions": record.versions,
        }
        return without_folders(published)
