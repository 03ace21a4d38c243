"""From Blender's data to a scene."""
