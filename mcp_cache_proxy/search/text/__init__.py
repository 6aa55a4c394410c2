"""Mode `text`: ranked keywords."""
