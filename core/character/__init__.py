"""Humanoid mapping, reference poses and retargeting."""
