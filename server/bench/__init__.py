"""Checks views and a whole installation, for `refold bench` and `refold selftest`."""
