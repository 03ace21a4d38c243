"""Finds the keys for a rig's controls that put its joints where a clip wants them."""
