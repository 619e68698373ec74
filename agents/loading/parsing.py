"""The first step of loading: from a spelling, or from an object, to a spec. No file is read and no code is run."""

import dataclasses
import os
import re
import sys
from typing import Any

from twod_env import InputError
from twod_env.checks import brief, flag, one_of
from twod_env.json_data import as_json_data
from twod_env.records import user_path

from ..players.mixture import MixedAgent
from ..usercode.code import Code, parse_arguments
from .built_in import is_built_in
from .spec import BuiltIn, FromCode, FromFile, FromObject, Mixed, Spec

MIX_SPELLING = re.compile(r"\s*mix\s*(?P<call>\(.*)", re.DOTALL | re.IGNORECASE)


class UnparsedMixture(MixedAgent):
    """A mixture that keeps its members as the user gave them.

    Its only subclass is the public `Mixture`, which calls `parse` and so cannot be imported here.
    """

    agents: tuple[object, ...]
    weights: Any


def parse(agent: object, trust_code: bool = False) -> Spec:
    """The spec of anything that `load` takes. A spec is returned as it is.

    Args:
        agent: A spelling, a path or an object.
        trust_code: Whether a policy file that is named here may import the class of its network when it is loaded.
    """
    if isinstance(agent, Spec):
        return agent
    if isinstance(agent, str):
        return _parse_spelling(agent, trust_code)
    if isinstance(agent, os.PathLike):
        return _parse_path(agent, trust_code)
    if isinstance(agent, UnparsedMixture):
        return parse_mixture(agent.agents, agent.weights, trust_code)
    if isinstance(agent, MixedAgent):
        mixed = parse_mixture(agent.members, agent.chances)
        return dataclasses.replace(mixed, name=agent.name)
    return FromObject(_name_of(agent), agent)


def _parse_spelling(spelling: str, trust_code: bool) -> Spec:
    """Try the readings in order: a built-in name, a path that exists, a mixture, code, and last any other path."""
    name = spelling.strip().lower()
    if is_built_in(name):
        return BuiltIn(name)
    if os.path.exists(user_path(spelling)):  # noqa: PTH110 (`Path.exists` raises for a name that is too long)
        return _parse_path(spelling, trust_code)
    mix = MIX_SPELLING.fullmatch(spelling)
    if mix is not None:
        return _parse_mix_call(mix["call"].strip(), trust_code)
    code = Code.parse(spelling)
    if code is not None:
        return FromCode(spelling, code)
    return _parse_path(spelling, trust_code)


def _parse_path(path: str | os.PathLike[str], trust_code: bool) -> FromFile:
    absolute_path = user_path(path).resolve()
    return FromFile(os.fspath(path), absolute_path, flag("trust_code", trust_code))


def _name_of(source: object) -> str:
    """What to call a user's object: its `name`, or the name of a function or class, or else the name of its type."""
    name = getattr(source, "name", None)
    if not name:
        name = getattr(source, "__name__", type(source).__name__)
    return str(name)


def _parse_mix_call(call: str, trust_code: bool) -> Mixed:
    """Parse what follows the word `mix`, such as `("odds", "runs/a", weights=[2, 1])`."""
    members, keywords = parse_arguments(call)
    for keyword in keywords:
        one_of("keyword of mix", keyword, ["weights"])
    if not all(isinstance(member, str) for member in members):
        raise InputError('mix takes names in quotes, as in mix("odds", "runs/a", weights=[2, 1])')
    return parse_mixture(members, keywords.get("weights"), trust_code)


def parse_mixture(agents: object, weights: object = None, trust_code: bool = False) -> Mixed:
    """The spec of a mixture, from a user's list of agents and their list of weights, if they gave one."""
    if not isinstance(agents, list | tuple):
        raise InputError(f"the members of a mixture must be a list, not {brief(agents)}")
    if not agents:
        raise InputError("a mixture needs at least one member")
    checked_weights = None if weights is None else _checked_weights(weights, len(agents))
    specs = [parse(agent, trust_code) for agent in agents]
    return Mixed.of(specs, checked_weights)


def _checked_weights(given: object, member_count: int) -> list[float]:
    weights = as_json_data(given)
    if not isinstance(weights, list) or len(weights) != member_count:
        raise InputError(f"a mixture of {member_count} needs a list of as many weights, not {brief(weights)}")
    for weight in weights:
        if not _is_finite_number(weight):
            raise InputError(f"a mixture's weights must be finite numbers, not {brief(weight)}")
        if weight < 0:
            raise InputError(f"a mixture's weights cannot be negative, as {weight} is")
    if not any(weights):
        raise InputError("a mixture's weights cannot all be 0")
    return [float(weight) for weight in weights]


def _is_finite_number(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return abs(value) <= sys.float_info.max  # `math.isfinite` would raise for a huge integer.
