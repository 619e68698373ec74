"""The method `lookahead`: a value network that learns from its own search. It needs no torch.

learner.py is the place to start reading. selfplay.py makes the targets, and fitting.py fits the network to them.
"""
