"""Adding, finding and exporting items."""
