"""What refold tells its user: savings, comparisons, checks and the dashboard."""
