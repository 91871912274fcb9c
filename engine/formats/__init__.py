"""The formats that refold can fold. `choice` lists them, and `engine/document.py` has their contract."""
