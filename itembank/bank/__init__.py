"""The use cases behind `Bank`, by subject."""
