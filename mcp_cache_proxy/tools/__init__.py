"""What the model sees of the proxy: summaries, and the answers of the injected tools."""
