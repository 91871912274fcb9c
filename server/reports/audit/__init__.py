"""`refold audit`: replays a user's own transcripts through the real policy. See docs/audit.md.

`transcripts` reads files into turns, `replay` sends those down each of the `routes`, and `report` sums up.
"""
