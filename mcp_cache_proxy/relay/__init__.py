"""The running proxy: a session and its stages, and the threads, timers and signals around them."""
