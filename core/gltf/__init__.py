"""Reads and edits glTF documents."""
