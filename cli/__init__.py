"""The command line: one parser for the shell, `blender -c` and batch.py."""
