"""The two kinds of failure that cross every layer: one is explained, the other traced."""


class UserError(Exception):
    """A failure that the user or the model can mend. The message names the cause and, where there is one, the fix."""


class WorkerBug(RuntimeError):
    """An unforeseen error in a worker, for the caller's guard. Its note is the traceback from there."""
