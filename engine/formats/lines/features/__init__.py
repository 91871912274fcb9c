"""What the score knows of each line."""
