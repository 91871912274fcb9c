"""Folds a tool's result when the client's hook or shell prefix hands it over."""
