"""Answering a query on a document."""
