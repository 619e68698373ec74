"""Finding the class of a run's settings, which a user's own learner may extend."""

from twod_env import InputError
from twod_env.checks import explaining, one_of
from twod_env.extras import need_extra

from ..loading.parsing import parse
from .common_settings import CommonSettings
from .given import RULE_NAMES
from .methods import METHODS
from .setting_fields import Option, options_of
from .user_code import CodeLoader, CodeSetting


def settings_class_for(method: str, learner: object, loader: CodeLoader) -> type[CommonSettings]:
    """Give the `settings_class` of the user's learner if there is one, and else the method's own class.

    Args:
        method: The name of the method.
        learner: A subclass of `PPO` or its spelling, whose file is then run. It is None or empty if there is none.
        loader: Runs that file.
    """
    method_class = METHODS[one_of("method", method, METHODS)]
    option = options_of(method_class).get("learner")
    if not learner or option is None:
        return method_class

    need_extra("train", "pytorch_optimizer")
    from .ppo.algorithm import PPO  # This imports torch.

    code = _learner_code(learner, option, loader)
    learner_class = code.load()
    if not (isinstance(learner_class, type) and issubclass(learner_class, PPO)):
        raise InputError(f"the learner {parse(learner).name} must be a subclass of twod_agents.training.PPO")
    scope = code.import_scope()  # The annotations of the fields may name the file's own modules.
    with explaining(f"the settings_class of {learner_class.__name__}"), scope():
        _check_settings_class(learner_class.settings_class, method_class)
    return learner_class.settings_class


def _learner_code(learner: object, option: Option, loader: CodeLoader) -> CodeSetting:
    if not isinstance(learner, str):
        return CodeSetting(None, learner, loader)
    spec = loader.parse(learner)
    if spec is None:
        option.refuse_as_code(learner)
    return CodeSetting(spec, None, loader)


def _check_settings_class(own_class: object, method_class: type[CommonSettings]) -> None:
    """Refuse a class that is not a dataclass of the method's settings, or that adds a field whose name is in use."""
    is_subclass = isinstance(own_class, type) and issubclass(own_class, method_class)
    # `is_dataclass` would also pass a subclass that lacks the decorator, whose new fields would be ignored.
    if not is_subclass or "__dataclass_fields__" not in vars(own_class):
        raise InputError("it must be a subclass of Settings, under @dataclass(frozen=True, kw_only=True)")
    taken_names = {*RULE_NAMES, "task", *dir(method_class)}
    for name in options_of(own_class):
        is_new = name not in options_of(method_class)
        if is_new and name in taken_names:
            raise InputError(f"the name {name} is taken. Choose another")
