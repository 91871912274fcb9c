"""What is known of an output before a format reads it: its command, and whether a person wrote it."""
