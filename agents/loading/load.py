"""The second step of loading: from a spec to an agent that is ready to play."""

from twod_env import Rules
from twod_env.checks import flag, one_of, whole_number
from twod_env.game import Agent, checked_rules

from .parsing import parse
from .spec import Spec
from .suitability import note_other_rules


def load(
    agent: object,
    rules: Rules | None = None,
    seed: int = 0,
    *,
    sample: bool | None = None,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Agent:
    """Make an agent with `choose(game)` and `act(games)`.

    Args:
        agent: The name of a bot or a shipped agent; the path of a run folder, a `.safetensors` policy or a
            stable-baselines3 `.zip`; `module:name`, `file.py:name` or `file.py:make("literal")`; `mix("a", "b")`; or
            such an object, class, function, model or `Mixture` itself.
        rules: The rules that the agent will play under. By default the rules that it was trained on, else `Rules()`. A
            trained agent that learned other rules gets a note.
        seed: The seed of the agent's own randomness, if it has any.
        sample: Whether a trained policy samples its actions, or plays the most likely one. By default it samples
            under sealed exits alone.
        illegal: With "pass", a bad answer of your own agent plays PASS and counts in its `illegal_answers`.
        trust_code: Let a run whose network is a user's own class import the file that it names.

    Raises:
        InputError: There is no such agent, its file is damaged, it does not fit the rules, or it needs `trust_code`.
    """
    loaded = load_without_rules_note(agent, rules, seed, sample=sample, illegal=illegal, trust_code=trust_code)
    if rules is not None:
        for member in loaded.members:
            if member.model is not None:
                note_other_rules(member, checked_rules(rules))
    return loaded


def load_without_rules_note(
    agent: object,
    rules: Rules | None = None,
    seed: int = 0,
    *,
    sample: bool | None = None,
    illegal: str = "raise",
    trust_code: bool = False,
) -> Agent:
    """`load` for an agent that is not there to play, such as a judge or the start of a run that learns new rules."""
    if rules is not None:
        rules = checked_rules(rules)
    seed = whole_number("the seed", seed, 0)
    spec = agent if isinstance(agent, Spec) else parse(agent, trust_code)

    loaded = spec.make(rules)
    if rules is not None:
        loaded.check_rules(rules)
    _apply_options(loaded, rules, sample, illegal)
    loaded.reseed(seed)
    return loaded


def _apply_options(agent: Agent, rules: Rules | None, sample: bool | None, illegal: str) -> None:
    """Pass the options of `load` on to the agent, or to each member if the agent is a mixture."""
    one_of("illegal", illegal, ("raise", "pass"))
    if sample is not None:
        sample = flag("sample", sample)
    for member in agent.members:
        member.prepare(rules, sample)
        if illegal == "pass":
            member.forgive_illegal_answers()
