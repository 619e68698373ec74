"""The compiled steps of a `DealtGame`. Each takes an array of one state, and checks nothing."""

from ..core import Doubles, Ints, States, due_faces, kernel
from ..core.engine import pay


@kernel
def read_due_faces(states: States, key: int) -> tuple[int, int]:
    return due_faces(states[0], key)


@kernel
def write_rewards(states: States, for_points: bool, paid: Ints, rewards: Doubles) -> None:
    pay(states[0], for_points, paid, rewards)
