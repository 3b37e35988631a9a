"""Word documents of questions."""
