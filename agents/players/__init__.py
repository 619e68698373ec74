"""Bots, trained policies and mixtures, and the tools for valuing moves that the searches and the judges share.

The agents:
    bots.py           the bots, whose play is compiled in bot_kernels.py and tactician_kernels.py
    policy.py         `Policy`, a trained network with a record of what it was trained for
    policy_agent.py   the agent that plays by a policy
    mixture.py        the agent that draws one of its members for each seat of each game
    seeded_agent.py   the base class of the agents that draw random numbers in compiled code

The tools:
    action_values.py  values each move by the position right after it
    walk.py           values a position or a move by playing on to the next throw of the dice
    probabilities.py  makes arrays of move probabilities
    probe.py          finds an agent's chance of making each move, and tests that it depends on the position alone
    posterior.py      works out from a seat's moves which member of a mixture holds it
    memo.py           remembers the answers of a function of positions

A file named *_kernels.py holds compiled code. sealed_kernels.py solves a sealed exit window of two players.
"""
