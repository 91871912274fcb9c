"""The formats that refold can fold. `registry` lists them, and `engine/document.py` has their contract."""
