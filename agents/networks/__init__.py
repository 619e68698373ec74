"""The networks that PPO trains. Each is written once, in architectures.py, and runs on NumPy, torch and JAX."""
