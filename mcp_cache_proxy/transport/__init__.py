"""The way to the server: a child process, or HTTP."""


def is_url(word: str) -> bool:
    """Whether this word of a command line names a remote server instead of a program."""
    return word.lower().startswith(("http://", "https://"))
