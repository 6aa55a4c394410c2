"""From the texts of a result to a document: unwrapping, and one file a format."""
