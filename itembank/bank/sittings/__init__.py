"""Getting the marks of a sitting into the bank, and out again."""
