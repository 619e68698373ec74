"""The method `lookahead`: a value network that learns from its own search. It needs no torch."""
