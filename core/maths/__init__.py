"""Arrays, quaternions, transforms, forward kinematics and tolerances. Nothing here knows what a scene is."""
