"""Random years of an exams office, checked against a model that shares no code with the product."""
