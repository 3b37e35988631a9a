"""A sample school, and six years of its exams."""
