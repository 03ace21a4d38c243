"""Steps that change how a rig is built, and never how it looks or moves."""
