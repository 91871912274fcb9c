"""What the reader was shown before, and how a new view leaves that out."""
