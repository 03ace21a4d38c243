"""Everything that touches Blender's own glTF add-on."""
