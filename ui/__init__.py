"""Panels, menus and properties."""
