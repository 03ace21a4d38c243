"""From a glTF document to a scene."""
