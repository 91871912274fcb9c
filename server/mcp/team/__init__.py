"""What an HTTP server needs in order to serve a team: tokens, projects, limits, logs and metrics."""
