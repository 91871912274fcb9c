"""Parts of an original, as the `expand` tool returns them."""
