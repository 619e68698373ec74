from .load import load  # noqa: F401 MOVED
from .mixtures import Mixture  # noqa: F401 MOVED
from .parsing import parse  # noqa: F401 MOVED
from .rules import rules_for  # noqa: F401 MOVED
from .spec import BuiltIn, FromCode, FromFile, FromObject, Mixed, Spec, digest_of  # noqa: F401 MOVED
