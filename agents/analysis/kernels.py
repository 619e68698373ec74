"""The compiled part of measuring luck."""

from twod_env.core import Ints, States, batch_kernel, due_faces


@batch_kernel
def write_due_faces(states: States, keys: Ints, faces: Ints) -> None:
    for index in range(len(states)):
        faces[index, 0], faces[index, 1] = due_faces(states[index], keys[index])
