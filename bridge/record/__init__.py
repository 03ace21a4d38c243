"""Recording a Blender scene, and replaying a recording."""
