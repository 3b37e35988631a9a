"""Several components, taken together as one result."""
