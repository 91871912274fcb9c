"""Chooses the lines that a view shows."""
