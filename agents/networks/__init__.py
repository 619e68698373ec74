"""The networks of PPO, each written once for NumPy, torch and JAX."""
