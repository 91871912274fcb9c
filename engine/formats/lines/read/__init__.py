"""Reads output as lines, each with a shape and a role, without what a CI system or a task runner put around them."""
