"""Writes project files for the user."""
