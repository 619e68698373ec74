"""A value network, and an exact search from any position to the next roll. It needs no torch."""
