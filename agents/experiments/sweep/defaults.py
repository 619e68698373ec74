"""The defaults that a sweep began with. It keeps them, so that its runs stay comparable across releases."""

from pathlib import Path
from typing import Any

from twod_env.records import write_json

from ...storage.migrations import FIRST_DEFAULTS
from ...storage.records import SweepDefaultsRecord, read_record
from ...storage.run_folder import RUN_FILE
from ...training.methods import METHODS
from ...training.setting_fields import options_of

_DEFAULTS_FILE = "defaults.json"


def defaults_of_sweep(out: Path) -> SweepDefaultsRecord:
    """Give each method's defaults as they were when the sweep in `out` began. A new sweep has the present ones."""
    saved = _saved_defaults(out)
    methods: dict[str, dict[str, Any]] = {}
    cases = {}
    for method, settings_class in METHODS.items():
        field_defaults = {name: option.default for name, option in options_of(settings_class).items()}
        methods[method] = {**field_defaults, **settings_class.base_defaults, **saved.methods.get(method, {})}
        cases[method] = {**settings_class.case_defaults, **saved.cases.get(method, {})}
    return SweepDefaultsRecord(methods=methods, cases=cases)


def _saved_defaults(out: Path) -> SweepDefaultsRecord:
    if (out / _DEFAULTS_FILE).exists():
        return read_record(out / _DEFAULTS_FILE, SweepDefaultsRecord)
    has_runs = any(out.glob(f"*/seed=*/{RUN_FILE}"))
    methods = {"ppo": FIRST_DEFAULTS} if has_runs else {}  # Only the first release wrote runs and no defaults.
    return SweepDefaultsRecord(methods=methods, cases={})


def has_begun(out: Path) -> bool:
    """Tell whether a sweep has begun in this folder."""
    return bool(_saved_defaults(out).methods)


def keep_defaults(out: Path) -> None:
    """Write the sweep's defaults.json. Defaults that the file has already stay as they are."""
    write_json(out / _DEFAULTS_FILE, defaults_of_sweep(out).to_dict())
