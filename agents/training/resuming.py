"""Planning a resumed run: from its run.json, and from the little that the user may change, to a `Run`."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from twod_env import InputError, Rules
from twod_env.checks import explaining, one_of

from ..loading.spec import FromCode, Mixed, Spec
from ..storage.records import Progress, RunRecord, without_folders
from ..storage.run_folder import POLICY_FILE, RUN_FILE, read_run
from ..usercode.code import locate_file
from .common_settings import AGENT_LIST_SETTINGS, INCIDENTAL_SETTINGS, CommonSettings
from .given import Given
from .methods import METHODS, refuse_settings_of_other_methods
from .own_learner import settings_class_for
from .preflight import check_can_run, with_inputs_recorded
from .resolver import Resolver, spellings_in
from .run import NamedAgents, Run
from .setting_fields import flag_of, options_of

_TOTALS = ("steps", "minutes")


class SavedPlan(NamedTuple):
    """The rules and the settings that a run's run.json holds."""

    rules: Rules
    settings: CommonSettings


def plan_resumed_run(folder: Path, given: Given, resolver: Resolver) -> Run:
    """Plan the rest of the run in `folder`, and refuse any change to what it learns. Nothing is written."""
    record = read_run(folder)
    if given.method not in (None, record.method):
        raise InputError(f"{folder} is a run of --method {record.method}, which cannot change. Drop --method")
    saved_code = _find_saved_code(record, folder, given, resolver)
    learner = saved_code.get("learner", given.learner)
    saved = read_saved_plan(record, folder, settings_class_for(record.method, learner, resolver.code_loader))

    _refuse_other_rules(folder, saved.rules, given)
    settings = resolver.with_full_spellings(_with_changes(saved.settings, saved_code, given))
    _refuse_other_settings(folder, saved.settings, settings, given, resolver)
    _refuse_total_below_what_is_done(folder, record, saved.settings, settings)

    run = Run(
        rules=saved.rules,
        settings=settings,
        agents=_named_as_typed(resolver.agents_in(settings), record),
        user_code=resolver.user_code_in(settings, given.objects),
        folder=folder,
        opponents_met=record.met,
        ancestors=record.starts,
        notes=record.notes,
        input_digests=record.inputs,
        named_again=set(given.settings),
    )
    run = _refuse_or_remember_lost_callback(run, record)
    _check_start(run, record)
    check_can_run(run)
    run = with_inputs_recorded(run, is_new=False)
    _note_or_refuse_changed_files(run, record, saved.settings)
    return run


def read_saved_plan(record: RunRecord, folder: Path, settings_class: type[CommonSettings]) -> SavedPlan:
    """Read the rules and the settings of a run's record. A setting that is newer than the run gets its default."""
    with _reading_record_of(folder):
        rules = Rules.from_dict(record.rules)
        settings = settings_class.from_dict(record.settings)
        return SavedPlan(rules, settings.with_defaults(rules))


def _reading_record_of(folder: Path) -> contextlib.AbstractContextManager[None]:
    return explaining(f"{folder / RUN_FILE} is damaged")


def _find_saved_code(record: RunRecord, folder: Path, given: Given, resolver: Resolver) -> dict[str, Any]:
    """Give the saved settings that name Python code and are not given again, with each file where it is now.

    A folder may come from anyone, so it chooses code to be run only if the user trusts it.
    """
    with _reading_record_of(folder):
        # The learner may not be run yet, so only the method's own settings can be read.
        method_class = METHODS[one_of("method", record.method, METHODS)]
        fields = {name: value for name, value in record.settings.items() if name in options_of(method_class)}
        settings = method_class.from_dict(fields)
        settings = resolver.with_full_spellings(settings)
    naming_code = resolver.settings_naming_code(settings)
    if any(spec.includes_code for spec in resolver.specs_in(settings, "init")):
        naming_code.append("init")
    names = [name for name in naming_code if name not in given.settings]
    if names and not resolver.trust_code:
        flags = " ".join(f"{flag_of(name)} {' '.join(spellings_in(settings, name))}" for name in names)
        raise InputError(f"{folder} uses Python code. To run it, add --trust-code (trust_code=True), or: {flags}")

    saved_code: dict[str, Any] = {}
    for name in names:
        spellings = [str(_where_it_is_now(spec, folder)) for spec in resolver.specs_in(settings, name)]
        saved_code[name] = spellings if name in AGENT_LIST_SETTINGS else spellings[0]
    return saved_code


def _where_it_is_now(spec: Spec, folder: Path) -> Spec:
    """Give the spec with any file of code that has moved into the run's folder or the working folder found there."""
    if isinstance(spec, Mixed):
        members = tuple(_where_it_is_now(member, folder) for member in spec.members)
        return dataclasses.replace(spec, members=members)
    if isinstance(spec, FromCode):
        return dataclasses.replace(spec, code=locate_file(spec.code, folder))
    return spec


def _named_as_typed(agents: NamedAgents, record: RunRecord) -> NamedAgents:
    """Give the curve's opponents the names that the run began with. An older run has not recorded them."""
    if len(record.curve_names) != len(agents.curve_opponents):
        return agents
    named = zip(agents.curve_opponents, record.curve_names, strict=True)
    curve_opponents = tuple(dataclasses.replace(spec, name=name) for spec, name in named)
    return dataclasses.replace(agents, curve_opponents=curve_opponents)


def _refuse_other_rules(folder: Path, saved_rules: Rules, given: Given) -> None:
    if Rules.from_dict({**dataclasses.asdict(saved_rules), **given.rules}) != saved_rules:
        raise InputError(f"{folder} is a run of {saved_rules}, which cannot change. Drop the rule flags")


def _with_changes(saved: CommonSettings, saved_code: dict[str, Any], given: Given) -> CommonSettings:
    """Give the saved settings with those that the user gave on top. A new total replaces both of the old totals."""
    unknown = [name for name in given.settings if name not in options_of(type(saved))]
    refuse_settings_of_other_methods([saved.method], unknown)
    changes = dict(saved_code)
    if any(given.settings.get(name) for name in _TOTALS):
        changes |= dict.fromkeys(_TOTALS)
    changes |= given.settings
    return saved.changed(**changes)


def _refuse_other_settings(
    folder: Path, saved: CommonSettings, settings: CommonSettings, given: Given, resolver: Resolver
) -> None:
    saved_values = saved.field_values()
    new_values = settings.field_values()
    for name in given.settings:
        may_change = name in _TOTALS or name in INCIDENTAL_SETTINGS
        if not may_change and not resolver.are_same_values(name, new_values[name], saved_values[name]):
            flag = flag_of(name)
            raise InputError(
                f"{folder} was started with {flag} {saved_values[name]!r}, which cannot change. Drop {flag}"
            )


def _refuse_total_below_what_is_done(
    folder: Path, record: RunRecord, saved: CommonSettings, settings: CommonSettings
) -> None:
    def check(flag: str, total: float | None, saved_total: float | None, done: float) -> None:
        # The saved total is allowed, although the last update may have gone past it.
        if total is not None and total != saved_total and total < done:
            raise InputError(f"{flag} is the run's total, and {folder} has done {done:,g} already. Give more")

    check("--steps", settings.steps, saved.steps, record.steps)
    check("--minutes", settings.minutes, saved.minutes, record.seconds / 60)


def _note_or_refuse_changed_files(run: Run, record: RunRecord, saved: CommonSettings) -> None:
    """Refuse a network, learner or opponent whose files have changed. If it was named again, note the change."""
    for name in ("network", "learner", "opponent"):
        for saved_spelling, spelling in zip(spellings_in(saved, name), spellings_in(run.settings, name), strict=True):
            saved_digest = record.inputs.get(saved_spelling)
            digest = run.input_digests.get(spelling)
            if saved_digest is None or digest is None or digest == saved_digest:
                continue
            if name not in run.named_again:
                advice = f"To go on with it as it is now, name it again with {flag_of(name)}"
                raise InputError(f"{spelling} has changed since {run.folder} began with it. {advice}")
            run.notes.append(f"its {name} {without_folders(spelling)} was changed at step {record.steps:,}")


def _check_start(run: Run, record: RunRecord) -> None:
    """Refuse Python code as the start of a run that has no weights yet, unless the method can start from it."""
    start = run.agents.start
    has_weights = (run.folder / POLICY_FILE).exists() and record.steps > 0
    if start is not None and start.includes_code and not has_weights:
        run.settings.shape_of(run.load_start())


@dataclasses.dataclass(frozen=True)
class _LostCallback:
    """Stands in for a callback that was given as an object, which no file can restore."""

    name: str
    folder: Path

    def refusal(self) -> InputError:
        return InputError(
            f"{self.folder} had the callback {self.name}, which was given as an object and cannot be restored. "
            'Give it again, or go on without it: --callback "" (callback=None)'
        )

    def __call__(self, _metrics: dict[str, float]) -> NoReturn:
        raise self.refusal()


def _refuse_or_remember_lost_callback(run: Run, record: RunRecord) -> Run:
    """Refuse to go on without a callback that was given as an object, unless it is given again or dropped by name.

    A run that has nothing left to learn needs no callback. It gets a stand-in, so that its record keeps the name.
    """
    if not record.unsaved_callback or "callback" in run.named_again:
        return run
    lost = _LostCallback(record.unsaved_callback, run.folder)
    has_new_total = any(name in run.named_again for name in _TOTALS)
    stays_finished = record.finished and not has_new_total
    if not stays_finished and not run.is_finished(Progress(steps=record.steps, seconds=record.seconds)):
        raise lost.refusal()
    callback = dataclasses.replace(run.user_code.callback, given_object=lost)
    return dataclasses.replace(run, user_code=dataclasses.replace(run.user_code, callback=callback))
