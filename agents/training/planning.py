"""Planning a new run: from what the user gave to the `Run` that it describes. `train` and sweeps both plan here."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from twod_env import InputError, Rules
from twod_env.game import Agent

from ..loading.load import load_without_rules_note
from ..loading.rules import rules_for
from ..loading.spec import FromCode
from .ancestry import ancestors_of
from .common_settings import CommonSettings, DefaultsByCase
from .given import Given
from .methods import DEFAULT_METHOD, METHODS, refuse_settings_of_other_methods
from .own_learner import settings_class_for
from .preflight import check_can_run, with_inputs_recorded
from .resolver import Resolver
from .run import Run
from .setting_fields import flag_of, options_of


@dataclasses.dataclass(frozen=True)
class Start:
    """What a run takes over from the agent that `init` names. A run from random weights takes over nothing.

    Attributes:
        shape: The settings that describe the agent's network.
        opponents_met: Everyone whom the agent has trained against.
        ancestors: The agent itself, and then every agent that it descends from.
        notes: The notes of the agent's own training.
    """

    shape: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    opponents_met: tuple[str, ...] = ()
    ancestors: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def plan_run(
    given: Given,
    resolver: Resolver,
    *,
    sweep_defaults: Mapping[str, Any] | None = None,
    sweep_cases: DefaultsByCase | None = None,
    allow_idle: bool = False,
) -> Run:
    """Plan a new run, and refuse it if it could not be done. Nothing is written, and the run has no folder yet.

    A setting gets its value from the first of these that has one: the user, the agent that `init` names, the settings
    class of the user's learner, `sweep_defaults`, and the method.

    Args:
        given: What the user gave.
        resolver: Parses the spellings of agents and code.
        sweep_defaults: The defaults that the run's sweep began with, which replace the method's present ones.
        sweep_cases: The same for the defaults that depend on the run, in the form of `case_defaults`.
        allow_idle: Leave unset a setting that could have no effect. By default such a setting is refused.
    """
    settings_class = settings_class_for(given.method or DEFAULT_METHOD, given.learner, resolver.code_loader)
    preferred_defaults = defaults_left_to_the_method(settings_class, sweep_defaults or {})
    settings = build_settings(settings_class, given, preferred_defaults)
    settings = resolver.with_full_spellings(settings)

    rules = choose_rules(given, settings, resolver)
    start = load_start(settings, rules, resolver)
    settings = with_shape_of(start, settings, resolver)
    if not allow_idle:
        refuse_idle_flags(given, settings)
    settings = settings.with_defaults(rules, preferred_defaults, sweep_cases)

    run = Run(
        rules=rules,
        settings=settings,
        agents=resolver.agents_in(settings),
        user_code=resolver.user_code_in(settings, given.objects),
        opponents_met=start.opponents_met,
        ancestors=start.ancestors,
        notes=list(start.notes),
    )
    check_can_run(run)
    return with_inputs_recorded(run, is_new=True)


def defaults_left_to_the_method(settings_class: type[CommonSettings], defaults: Mapping[str, Any]) -> dict[str, Any]:
    """Drop those of `defaults` that are unset, and those for which a user's `settings_class` has its own default."""
    method_class = METHODS[settings_class.method]
    kept = {}
    for name, value in defaults.items():
        is_unset = value in (None, "")
        is_overridden = _field_default(settings_class, name) != _field_default(method_class, name)
        if not is_unset and not is_overridden:
            kept[name] = value
    return kept


def _field_default(settings_class: type[CommonSettings], name: str) -> Any:
    option = options_of(settings_class).get(name)
    return None if option is None else option.default


def build_settings(
    settings_class: type[CommonSettings], given: Given, preferred_defaults: Mapping[str, Any]
) -> CommonSettings:
    """Build and check the settings that the user gave. A field whose default is None stays unset for now."""
    unknown = [name for name in given.settings if name not in options_of(settings_class)]
    refuse_settings_of_other_methods([settings_class.method], unknown)
    # `with_defaults` fills in only fields that are None, so any other field must get its preferred default here.
    field_defaults = {
        name: value for name, value in preferred_defaults.items() if _field_default(settings_class, name) is not None
    }
    return settings_class.from_dict({**field_defaults, **given.settings})


def choose_rules(given: Given, settings: CommonSettings, resolver: Resolver) -> Rules:
    """Take the rules that the start and the opponents were trained on, with the user's own choices on top."""
    agents = [*resolver.specs_in(settings, "init"), *resolver.specs_in(settings, "opponent")]
    rules = rules_for(agents, **given.rules)
    tables = settings.tables(rules)
    if rules in tables:
        return rules
    if "num_players" in given.rules:
        raise InputError(f"{rules.num_players} players are not among the --table-sizes. Drop one of the two")
    return tables[0]


def load_start(settings: CommonSettings, rules: Rules, resolver: Resolver) -> Start:
    """Read the agent that `init` names, and refuse one that the method cannot start from."""
    if not settings.init:
        return Start()
    spec = resolver.agent_spec(settings.init)
    # No method can start from a user's code, so the code is refused without being run.
    agent: Agent | None = None if isinstance(spec, FromCode) else load_without_rules_note(spec, rules)
    shape = settings.shape_of(agent)
    assert agent is not None
    opponents_met = tuple(str(name) for name in agent.training.get("met", ["unknown"]))
    ancestors = (spec.canonical_name(rules), *ancestors_of(agent.training, rules))
    notes = tuple(agent.training.get("notes", ()))
    return Start(shape, opponents_met, ancestors, notes)


def with_shape_of(start: Start, settings: CommonSettings, resolver: Resolver) -> CommonSettings:
    """Give the settings with the start's network shape, and refuse any other shape that the user chose."""
    chosen = settings.field_values()
    changes = {}
    for name, value in start.shape.items():
        if chosen[name] is None:
            changes[name] = value
        elif not resolver.are_same_values(name, chosen[name], value):
            raise InputError(f"--init brings its own network, with --{name} {value}. Drop --{name}")
    if not changes:
        return settings
    return resolver.with_full_spellings(settings.changed(**changes))  # The network may be a user's class.


def refuse_idle_flags(given: Given, settings: CommonSettings) -> None:
    """Refuse a setting that the user gave, but that could have no effect beside the others."""
    for name, reason in settings.idle_settings().items():
        if given.settings.get(name) is not None:
            raise InputError(f"{flag_of(name)} can do nothing, since {reason}. Drop it")
