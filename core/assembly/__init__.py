"""Makes one character out of several files: parts, props, dropped meshes and overridden materials."""
