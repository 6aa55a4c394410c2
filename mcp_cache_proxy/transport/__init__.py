"""The way to the server: a child process, or HTTP."""
