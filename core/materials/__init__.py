"""Finding images, and turning a source's maps into glTF's."""
