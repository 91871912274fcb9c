"""`refold wrap`: stands in front of another MCP server and folds its results."""
