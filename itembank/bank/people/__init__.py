"""People through the course: class lists, corrections, and the records of one person or of all."""
