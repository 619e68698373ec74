"""What `copy.copy` does to an environment."""

import copy
from collections.abc import Sequence
from typing import Self

from ..game import Agent


class CopiedWhole:
    """A mixin that makes `copy.copy` give an environment with games of its own, as `copy.deepcopy` does.

    Only the opponents get a shallow copy, so that their networks and tables are shared.
    """

    _opponents: Sequence[Agent] = ()

    def __copy__(self) -> Self:
        already_copied = {}
        for opponent in self._opponents:
            for member in opponent.members:
                already_copied[id(member)] = copy.copy(member)
        return copy.deepcopy(self, memo=already_copied)
