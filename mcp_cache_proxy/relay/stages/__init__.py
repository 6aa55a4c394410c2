"""One file for each feature of the proxy. `Session` puts them in order."""
