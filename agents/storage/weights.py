# ruff: noqa: I001 MOVED
from .layers import Layers  # noqa: F401 MOVED
from .layers import Tensors  # noqa: F401 MOVED
from .layers import check_layers  # noqa: F401 MOVED
from .layers import hidden_widths  # noqa: F401 MOVED
from .layers import layers_of  # noqa: F401 MOVED
from .layers import numbered_layers  # noqa: F401 MOVED
from .layers import tensors_of  # noqa: F401 MOVED
from .weight_files import MAX_CHECKPOINT_BYTES  # noqa: F401 MOVED
from .weight_files import pack_weights  # noqa: F401 MOVED
from .weight_files import read_checkpoint  # noqa: F401 MOVED
from .weight_files import read_members  # noqa: F401 MOVED
from .weight_files import read_tensors  # noqa: F401 MOVED
from .weight_files import unpack_weights  # noqa: F401 MOVED
from .weight_files import with_members  # noqa: F401 MOVED
