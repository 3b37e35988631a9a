"""Giving each sitting its round, once, so that nothing later has to work that out again."""
