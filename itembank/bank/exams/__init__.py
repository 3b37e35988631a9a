"""Creating, editing and printing exams."""
