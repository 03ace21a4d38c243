"""Moves data between Blender and the core."""
