"""The compiled part of playing by a policy."""

from twod_env.core import PASS, Doubles, Floats, Ints, States, batch_kernel


@batch_kernel
def best_legal(states: States, logits: Floats | Doubles, actions: Ints) -> None:
    """Fill `actions` with the legal action that has the highest logit in each state.

    The first of equal actions is taken. PASS is always legal, so the action is legal even if the logits are NaN.
    """
    for index in range(len(states)):
        best = PASS
        for action in range(1, logits.shape[1]):
            is_legal = (states[index].legal >> action) & 1
            if is_legal and logits[index, action] > logits[index, best]:
                best = action
        actions[index] = best
