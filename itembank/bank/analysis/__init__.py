"""Reviews, reports and the history of the bank. Nothing here changes it."""
