"""Looking after a bank: its log, its soundness, its copies, and erasure."""
