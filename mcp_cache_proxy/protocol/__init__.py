"""The protocol without I/O: lines go in, actions come out."""
