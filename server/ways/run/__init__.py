"""`refold run`: runs a command and folds what it prints."""
