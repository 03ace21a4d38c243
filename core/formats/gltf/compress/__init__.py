"""Makes the images and meshes of a finished document smaller."""
