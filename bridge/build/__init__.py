"""From a scene to Blender's data."""
