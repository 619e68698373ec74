"""The networks of PPO, each written once for NumPy and torch."""
