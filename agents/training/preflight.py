"""The last steps of planning, for new and resumed runs alike: try out all that the run needs, and record its inputs."""

import dataclasses
import importlib.util
import inspect
from pathlib import Path

from twod_env import InputError
from twod_env.checks import brief
from twod_env.extras import need_extra

from ..loading.spec import Spec, digest_of
from ..storage.run_folder import read_run
from .run import Run

_LIBRARIES_OF_EVERY_RUN = ("tensorboard", "matplotlib")


def check_can_run(run: Run) -> None:
    """Load all that the run will need, so that a mistake is refused before anything is written or learned."""
    _check_libraries(run)
    for rules in run.settings.tables(run.rules):
        for spec in run.agents.opponents:
            run.load_agent(spec, rules)
        run.settings.check(rules)
    for spec in run.agents.curve_opponents:
        run.load_agent(spec)
    _check_callback(run)
    _rehearse_own_network_and_learner(run)


def _check_libraries(run: Run) -> None:
    for library in (*run.settings.libraries, *_LIBRARIES_OF_EVERY_RUN):
        module = library.replace("-", "_")
        if importlib.util.find_spec(module) is None:
            need_extra("train", module)  # This raises the error that says what to install.


def _check_callback(run: Run) -> None:
    callback = run.user_code.callback.load()
    if callback is None:
        return
    try:
        inspect.signature(callback).bind({})
    except TypeError:
        name = run.settings.callback or brief(callback)
        raise InputError(f"the callback {name} must be a function of one argument, a dict of numbers") from None
    except ValueError:  # Compiled code need not tell its signature.
        pass


def _rehearse_own_network_and_learner(run: Run) -> None:
    """Try a user's network and learner on a tiny run. Only our PPO takes such code."""
    if run.user_code.network.load() is None and run.user_code.learner.load() is None:
        return
    from .ppo.rehearsal import rehearse  # This imports torch.

    rehearse(run)


def with_inputs_recorded(run: Run, *, is_new: bool) -> Run:
    """Add to the run's history whom it will train against, and a digest of each agent and piece of code that it reads.

    A resumed run has its own weights, so only a new run reads the agent that it starts from. A resumed run
    takes over from its run.json which revisions of the method have trained it so far.
    """
    inputs = [*run.agents.opponents, *run.agents.curve_opponents, *_code_with_files(run)]
    if is_new and run.agents.start is not None:
        inputs.insert(0, run.agents.start)
    digests = {str(spec): spec.digest() for spec in inputs}
    digests |= _digests_of_hidden_imports(run)
    if not is_new:
        record = read_run(run.folder)
        run = dataclasses.replace(run, earlier_steps=record.steps, earlier_revisions=record.revisions)
    opponents_met = dict.fromkeys([*run.opponents_met, *_opponent_names(run)])
    return dataclasses.replace(run, opponents_met=list(opponents_met), input_digests={**run.input_digests, **digests})


def _digests_of_hidden_imports(run: Run) -> dict[str, str]:
    """Give a digest of each file that the network or the learner has imported, and that their own digests lack."""
    digests = {}
    for setting in (run.user_code.network, run.user_code.learner):
        if setting.spec is None:
            continue
        code = setting.spec.code
        for file in setting.loader.hidden_imports(code):
            digests[str(file)] = digest_of([file], code.read_from)
    return digests


def _opponent_names(run: Run) -> list[str]:
    names = run.settings.self_play_opponents()
    for rules in run.settings.tables(run.rules):
        for spec in run.agents.opponents:
            names += [member.canonical_name(rules) for member in spec.members_or_self]
    return names


def _code_with_files(run: Run) -> list[Spec]:
    """Give the user's network and learner, unless one was given as an object and may be from a notebook."""
    specs: list[Spec] = []
    for code in (run.user_code.network, run.user_code.learner):
        if code.spec is None:
            continue
        if code.given_object is None or isinstance(code.spec.code.file_or_module, Path):
            specs.append(code.spec)
    return specs
