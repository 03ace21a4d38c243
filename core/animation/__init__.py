"""Curves, sampling, key reduction and root motion."""
