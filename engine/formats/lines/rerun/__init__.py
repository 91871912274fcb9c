"""Compares a run with an earlier run of the same command."""
