"""What only a humanoid has: its mapping, its reference poses, and retargeting."""
