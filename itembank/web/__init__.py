"""The bank in a browser: a second interface over `Bank`, with no rule of its own."""
