"""The encoder's inputs of the `seats` network, compiled. seat_inputs.py defines them, and this file must agree.

One pass over the observations takes a fraction of the time of that file's many array operations, and it writes the
inputs in the order in which a linear layer reads them fastest.
"""

import numpy as np

from twod_env.core import JOKERS, POINTS_SCALE, SEAT_FEATURES, TABLE_FEATURES, Floats, borrowed, kernel

# seat_inputs.py uses these constants too. They stand here, because the compile cache watches only files with a kernel.
TABLE_SIZE = len(TABLE_FEATURES)
SEAT_SIZE = len(SEAT_FEATURES)

LOW_DIE = TABLE_FEATURES.index("low_die")
ROLL_IS_DOUBLE = TABLE_FEATURES.index("roll_is_double")
ROLL_BUSTS = TABLE_FEATURES.index("roll_busts")
IN_ROUND = SEAT_FEATURES.index("in_round")
IS_ROLLER = SEAT_FEATURES.index("is_roller")
FIRST_JOKER = SEAT_FEATURES.index(f"{JOKERS[0]}_jokers")  # The counts of jokers are a seat's last features.
POINTS = tuple(SEAT_FEATURES.index(name) for name in ("stake", "lead", "lead_if_all_bank", "lead_if_others_bust"))

EXTRA_POINTS_SCALES = (4, 256)  # One tells small numbers of points apart, and the other large ones.

_NUM_JOKERS = len(JOKERS)

# Where each group of inputs begins. The seat's own features come first.
_POINTS_START = SEAT_SIZE
_JOKERS_START = _POINTS_START + len(POINTS) * len(EXTRA_POINTS_SCALES)
_WOULD_BUST = _JOKERS_START + 2 * _NUM_JOKERS
_POSITION_START = _WOULD_BUST + 1
_TABLE_START = _POSITION_START + 4

# Plain numbers would turn the arithmetic into float64.
_ZERO = np.float32(0)
_ONE = np.float32(1)
_TWO = np.float32(2)
_FACES = np.float32(6)
_MOST_OBSERVED = np.float32(0.9)
_SCALE_RATIOS = tuple(np.float32(scale / POINTS_SCALE) for scale in EXTRA_POINTS_SCALES)


@kernel
def write_encoder_inputs(observations: Floats, inputs: Floats) -> None:
    """Fill `inputs`, which is seats x batch x ENCODER_INPUTS. Both arrays must be C-contiguous."""
    observations = borrowed(observations)
    inputs = borrowed(inputs)
    players, batch, _ = inputs.shape
    for seat in range(players):
        start = TABLE_SIZE + seat * SEAT_SIZE
        for row in range(batch):
            table = observations[row, :TABLE_SIZE]
            features = observations[row, start : start + SEAT_SIZE]
            seat_inputs = inputs[seat, row]
            for feature in range(SEAT_SIZE):
                seat_inputs[feature] = features[feature]

            column = _POINTS_START
            for ratio in _SCALE_RATIOS:
                for feature in POINTS:
                    magnitude = abs(features[feature])
                    seat_inputs[column] = features[feature] / (magnitude + (_ONE - magnitude) * ratio)
                    column += 1

            earns_joker = table[ROLL_IS_DOUBLE] * features[IS_ROLLER]
            for joker in range(_NUM_JOKERS):
                shows_face = max(_ONE - abs(_FACES * table[LOW_DIE] - np.float32(joker + 1)), _ZERO)
                observed = features[FIRST_JOKER + joker]
                count = observed / (_ONE - min(observed, _MOST_OBSERVED)) + shows_face * earns_joker
                seat_inputs[_JOKERS_START + joker] = min(count, _ONE)
                seat_inputs[_JOKERS_START + _NUM_JOKERS + joker] = min(max(count - _ONE, _ZERO), _TWO)

            seat_inputs[_WOULD_BUST] = features[IN_ROUND] * table[ROLL_BUSTS]
            seat_inputs[_POSITION_START] = seat == 0
            seat_inputs[_POSITION_START + 1] = seat == 1
            seat_inputs[_POSITION_START + 2] = seat / players
            seat_inputs[_POSITION_START + 3] = 2 / players
            for feature in range(TABLE_SIZE):
                seat_inputs[_TABLE_START + feature] = table[feature]
