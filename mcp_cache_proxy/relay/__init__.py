"""The running proxy: the child process, pipes, signals, timers and threads."""
