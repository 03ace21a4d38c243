"""From a scene back into the glTF document that it was read from."""
