"""The package's exceptions. Their messages are those of the `pixgraph` program."""


class Error(Exception):
    """The base of all of pixgraph's exceptions."""


class GraphError(Error, ValueError):
    """The graph is wrong, or cannot do what is asked of it."""


class InputError(Error, ValueError, TypeError):
    """A call has a wrong name, type, shape or value."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class DeviceError(Error, RuntimeError):
    """The device is missing, or has failed."""
