"""The sentences that tell a reader what a figure is, and which way is better. docs/measures.md has more."""

WIN_SHARE = "Win share: the part of its games that the agent wins, with ties split. More is better."
PAR = "Par: the win share of a player who is as good as the others, which is 1 / players."
GAP = "Gap: the win share that the agent's mistakes give away in one game, in the judge's opinion. Less is better."
COST = "Cost: the win share that one decision gives away, in the judge's opinion. Less is better."
GAIN = "Gain: the win share that an exploiter takes from the agent, above an even split. Less is better for the agent."
GAIN_IS_A_BOUND = "A better exploiter might take more, so the gain is a lower bound on the agent's exploitability."
BEST_RESPONSE = "Best response takes: the win share of the best possible opponent. Less is better, down to 0.5."
EXPLOITABILITY = "Exploitability: the win share that the best possible opponent takes above 0.5. Less is better."
DISTANCE = "Distance: the win share by which the agent falls short of the task's target. Less is better."
LUCK_ADJUSTED = "Luck-adjusted: the same figure with the luck of the dice taken out, which makes it more precise."
ADJUSTED_SHARE = "Luck-adjusted share: the win share with the luck of the dice taken out. More is better."

# By the name of the figure in a result's fields.
BY_FIELD = {
    "win_share": WIN_SHARE,
    "gap": GAP,
    "gain": GAIN,
    "best_response_share": BEST_RESPONSE,
    "exploitability": EXPLOITABILITY,
}
