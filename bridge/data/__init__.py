"""Actions, transforms and stored properties, alike in every supported Blender."""
