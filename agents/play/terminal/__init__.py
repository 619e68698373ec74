"""Games in the terminal: playing one, retelling a saved one, and a judge's commentary on either."""
