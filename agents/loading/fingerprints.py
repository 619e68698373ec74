"""Recognising an agent again, so that a result which was worked out for it can be used a second time."""

import hashlib
import uuid
import weakref

from twod_env.game import Agent

from ..players.policy import Policy
from .sb3_model import is_sb3_model
from .spec import FromCode, FromObject, Spec

# A token for each live object that has been asked about, by the object's id. An id alone would not do, since Python
# gives the id of a dead object to a new one.
_tokens: dict[int, str] = {}
_kept_alive: list[object] = []  # the objects whose death cannot be noticed


def fingerprint(spec: Spec, agent: Agent) -> str:
    """A text that is the same for two loads of one agent. `agent` is what was loaded from `spec`.

    It changes with the agent's files, with a live model's weights, and with whether a policy samples. Any other live
    object is known only as that very object, so a change inside it does not show.
    """
    parts = [
        (_origin_of(member_spec, member), member.samples)
        for member_spec, member in zip(spec.members_or_self, agent.members, strict=True)
    ]
    return hashlib.sha256(repr((parts, agent.chances)).encode()).hexdigest()


def _origin_of(spec: Spec, agent: Agent) -> str:
    if isinstance(spec, FromCode):  # One file can hold several agents.
        return f"{spec} {spec.digest()}"
    if not isinstance(spec, FromObject):
        return spec.digest()
    if is_sb3_model(spec.source) and isinstance(agent.model, Policy):
        return hashlib.sha256(agent.model.to_bytes()).hexdigest()
    return _token_of(spec.source)


def _token_of(source: object) -> str:
    if id(source) not in _tokens:
        _tokens[id(source)] = uuid.uuid4().hex
        try:
            weakref.finalize(source, _tokens.pop, id(source))
        except TypeError:
            _kept_alive.append(source)
    return _tokens[id(source)]
