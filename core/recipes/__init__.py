"""Recipes as TOML files: reading them, writing a first one, and building only what has changed."""
