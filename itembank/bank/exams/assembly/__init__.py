"""Assembling an exam from the items in the bank."""
