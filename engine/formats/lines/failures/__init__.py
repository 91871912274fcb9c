"""Finds the failures and diagnostics in a run, with their parts and causes."""
