"""The concepts of an item bank as typed values, with no SQL and no files."""
