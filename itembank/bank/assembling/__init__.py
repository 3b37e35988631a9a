"""Assembling an exam from the bank's items."""
