"""Agents that search from a position to the next throw of the dice. None of them needs torch.

- `lookahead.py`: an exact search (expectimax) with a value network (`network.py`, `features.py`), as in `champion-2p`.
- `window.py`: a policy's likely moves, searched with the policy's own critic, as in `champion-search`.
- `response.py`: the local best response, which searches against a model of its rival.
"""
