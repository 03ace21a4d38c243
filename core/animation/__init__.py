"""Clips, curves, sampling and key reduction."""
