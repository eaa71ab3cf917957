"""The error for what a user can put right."""


class UserError(ValueError):
    """A bad setting or file. Commands print its message alone, with no traceback."""
