"""A proxy between an agent and its model API that folds tool results and keeps the prompt cache."""
