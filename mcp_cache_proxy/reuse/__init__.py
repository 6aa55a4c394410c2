"""The decisions of the repeat-call cache, without I/O or a clock. Imported only with `--reuse`."""
