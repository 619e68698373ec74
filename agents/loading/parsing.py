"""The first step of loading: from a spelling, or from an object, to a spec. No file is read and no code is run."""

import dataclasses
import difflib
import os
import re
from typing import Any

from twod_env import InputError
from twod_env.checks import brief, flag, one_of
from twod_env.records import user_path

from ..players.mixture import MixedAgent
from ..usercode.code import Code, parse_arguments
from .built_in import is_built_in
from .spec import BuiltIn, FromCode, FromFile, FromObject, Mixed, Spec
from .weights import checked_weights

MIX_SPELLING = re.compile(r"\s*mix\s*(?P<call>\(.*)", re.DOTALL | re.IGNORECASE)
# A word and then either round brackets up to the end, or a name in quotes that may follow a bracket of any kind.
_WORD_WITH_ARGUMENTS = re.compile(r"""\s*(?P<word>[a-z]+)\s*(\(.*\)\s*|[(\[{]*\s*["'].*)""", re.DOTALL | re.IGNORECASE)
_HOW_TO_MIX = """Write it as mix("odds", "runs/a", weights=[2, 1]), and in a shell put 'single quotes' round it all"""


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
    if is_meant_as_mixture(spelling):
        raise InputError(f"{brief(spelling)} is no agent. A mixture is the word mix and round brackets. {_HOW_TO_MIX}")
    code = Code.parse(spelling)
    if code is not None:
        return FromCode(spelling, code)
    return _parse_path(spelling, trust_code)


def is_meant_as_mixture(text: str) -> bool:
    """Whether a text spells a mixture or nearly does, as `mixture("a", "b")` and `mix["a", "b"]` do."""
    if MIX_SPELLING.fullmatch(text):
        return True
    call = _WORD_WITH_ARGUMENTS.fullmatch(text)
    return call is not None and bool(difflib.get_close_matches(call["word"].lower(), ["mix", "mixture"]))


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
    try:
        members, keywords = parse_arguments(call)
    except InputError:
        raise InputError(f"cannot read {brief(f'mix{call}')}: {_fault_of(call)}. {_HOW_TO_MIX}") from None
    for keyword in keywords:
        one_of("keyword of mix", keyword, ["weights"])
    if not all(isinstance(member, str) for member in members):
        raise InputError(f"mix takes names in quotes, in no list, and numbers only after weights=. {_HOW_TO_MIX}")
    return parse_mixture(members, keywords.get("weights"), trust_code)


def _fault_of(call: str) -> str:
    """Why the brackets after the word `mix` cannot be read, as a clause for an error."""
    if call.count("(") != call.count(")") or call.count("[") != call.count("]"):
        return "its brackets do not pair up"
    if not call.endswith(")"):
        return "something follows its last bracket"
    return "it takes names in quotes and then weights that are plain numbers, with commas between them"


def parse_mixture(agents: object, weights: object = None, trust_code: bool = False) -> Mixed:
    """The spec of a mixture, from a user's list of agents and their list of weights, if they gave one."""
    if not isinstance(agents, list | tuple):
        raise InputError(f"the members of a mixture must be a list, not {brief(agents)}")
    if not agents:
        raise InputError("a mixture needs at least one member")
    numbers = None if weights is None else checked_weights(weights, len(agents))
    specs = [parse(agent, trust_code) for agent in agents]
    return Mixed.of(specs, numbers)
