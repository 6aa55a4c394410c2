"""The one kind of failure that is explained instead of traced."""


class UserError(Exception):
    """A failure that the user or the model can mend. The message names the cause and, where there is one, the fix."""
