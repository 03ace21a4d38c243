"""Reads FBX 6.1 and 7.x, binary and ASCII."""
