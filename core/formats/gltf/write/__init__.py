"""From a scene to a new glTF document."""
