"""Folds the tool results in a request to a model API, for the proxy and `History`."""
