"""Setting a pass mark, storing it with its inputs, and applying it to a sitting."""
