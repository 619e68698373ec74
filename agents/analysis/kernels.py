"""The compiled part of measuring luck."""

from twod_env.core import Ints, States, batch_kernel, due_faces


@batch_kernel
def write_due_faces(states: States, keys: Ints, faces: Ints) -> None:
    """Fill `faces`, which is games x 2, with the dice of the throw that is due in each game.

    `keys` has each game's random key, which decides its dice.
    """
    for index in range(len(states)):
        faces[index, 0], faces[index, 1] = due_faces(states[index], keys[index])
