"""Keys the controls of rigs whose joints are moved by constraints: Rigify's, and plain IK rigs."""
