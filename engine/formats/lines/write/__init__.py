"""Writes the chosen lines as a view, with gaps and lists for the rest."""
