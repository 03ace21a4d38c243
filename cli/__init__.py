"""The command line: one parser for the shell, `blender -c` and batch.py."""

WORKER_FLAG = "--as-worker"  # the first argument of a process that the pool starts
