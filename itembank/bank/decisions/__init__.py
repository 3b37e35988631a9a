"""Passes and fails: deciding, publishing and correcting them."""
