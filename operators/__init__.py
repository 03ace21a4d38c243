"""One file for each thing that a user does. The work itself is in the bridge and the core."""
