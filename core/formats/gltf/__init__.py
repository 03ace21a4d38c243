"""glTF: the document, and reading, writing and patching it."""
