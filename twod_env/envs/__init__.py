"""The environments: thin adapters from the engine to PettingZoo, Gymnasium and plain batches.

| Environment | Built on |
|---|---|
| `aec`, `parallel` (PettingZoo) and `single_seat` (Gymnasium) | `single_game`, which plays one `Game` |
| `batch` (all seats) and `vector` (Gymnasium) | `stepper`, which plays the array of games in `slots` |

Wherever agents play, `holders` says which agent has which seat, and tells the agents of the moves that they may see.
With `history=N`, it tells `history` of the same moves, and the observations show them.
The names imported here are the ones that `twod_agents` may use.
"""

from .copying import CopiedWhole
from .history import History, HistoryById
from .holders import GameHolders
from .kernels import NOBODY
from .keywords import read_rules
from .opponents import load_opponents
from .slots import Slots
from .spaces import observation_box
from .stepper import Stepper, checked_batch_size
from .threads import usable_cores

__all__ = [
    "NOBODY",
    "CopiedWhole",
    "GameHolders",
    "History",
    "HistoryById",
    "Slots",
    "Stepper",
    "checked_batch_size",
    "load_opponents",
    "observation_box",
    "read_rules",
    "usable_cores",
]
