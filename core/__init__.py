"""Everything that needs no Blender. Nothing below here imports bpy."""
