"""The repeat-call cache. It sits between the session and the server, and is imported only with `--reuse`.

`layer` takes lines and returns steps, without I/O or a clock. `shelf` and `origin` do the slow work that steps ask for.
"""
