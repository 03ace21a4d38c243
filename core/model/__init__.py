"""The scene and its parts, as plain data."""
