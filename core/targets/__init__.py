"""What a file needs for the place where it will be used."""
