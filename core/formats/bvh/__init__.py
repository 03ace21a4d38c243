"""BVH motion capture: its text, and what has to be worked out because the text does not state it."""
