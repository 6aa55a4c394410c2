"""Mode `read`: places of a result, whole."""
