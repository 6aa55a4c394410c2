"""MCP clients' config files: finding them, and putting their servers behind the proxy or back.

`locations` finds the files, `files` reads and writes them, `syntax` parses them and `servers` finds
their entries. `plans` decides each change, `editing` makes it out of `splices`, and `diff` and
`advice` describe it. `url_entries` reads a remote server's entry, and `remote` converts it.
"""
