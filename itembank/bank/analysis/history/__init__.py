"""The bank across the years."""
