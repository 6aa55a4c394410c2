"""JSON, and the data that is spelled like it."""
