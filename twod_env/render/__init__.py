"""A snapshot as text and as a picture. The rest of the two packages may use what is imported here."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ..extras import need_extra
from .text import *
from .text import Snapshot


def picture_of(snapshot: Snapshot, names: Sequence[str] = (), events: Sequence[str] = ()) -> NDArray[np.uint8]:
    """Rows x columns x RGB. It needs the `render` extra, which is imported only now."""
    need_extra("render", "pygame")
    from .picture import draw_picture

    return draw_picture(snapshot, names, events)
