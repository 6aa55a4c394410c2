"""XML: its elements as spans of the text, the part that shows them, and their tables."""
