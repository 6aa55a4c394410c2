"""Text that reads from top to bottom."""
