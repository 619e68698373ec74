"""The limits of the game, and the names of its jokers, actions, phases and variants."""

MIN_PLAYERS = 2
MAX_PLAYERS = 8
MAX_ROUNDS = 100
CAP = 1_000_000_000  # No stake and no multiplier grows beyond this.
ODD_SUMS = (3, 5, 7, 9, 11)

# In the order of the doubles that earn them, 1-1 to 6-6.
JOKERS = ("reroll", "halve", "triple", "cancel", "eject", "double")
REROLL_JOKER, HALVE_JOKER, TRIPLE_JOKER, CANCEL_JOKER, EJECT_JOKER, DOUBLE_JOKER = range(6)

# The actions. HALVE and EJECT aim at the next seat. Add 2 for each seat further on.
PASS, BANK, REROLL_LOW, REROLL_HIGH, TRIPLE, CANCEL, DOUBLE, HALVE, EJECT = range(9)
ACTION_NAMES = (
    *("pass", "bank", "reroll_low", "reroll_high", "triple", "cancel", "double"),
    *(f"{joker}{places}" for places in range(1, MAX_PLAYERS) for joker in ("halve", "eject")),
)
# The joker that each action spends, or -1.
JOKER_OF = (
    *(-1, -1, REROLL_JOKER, REROLL_JOKER, TRIPLE_JOKER, CANCEL_JOKER, DOUBLE_JOKER),
    *(HALVE_JOKER, EJECT_JOKER) * (MAX_PLAYERS - 1),
)

# The three windows come first, so that `phase < THROW` means that a seat is to act.
PHASES = ("exit", "before_roll", "after_roll", "throw", "over")
EXIT, BEFORE_ROLL, AFTER_ROLL, THROW, OVER = range(5)

# The fields of `Rules` that switch a variant on or off.
VARIANTS = (
    "carry_jokers",
    "eject_forfeits",
    "halve_banked",
    "keep_dice_on_even",
    "lock_exit_after_any_joker",
    "sealed_exits",
)
