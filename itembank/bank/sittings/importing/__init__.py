"""Importing a sitting: read the file, match its columns, mark it, compare it, and store it."""
