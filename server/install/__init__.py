"""Sets up clients for `refold init`, and checks those set-ups for `refold doctor`."""
