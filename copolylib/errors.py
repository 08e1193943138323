"""The exceptions for user errors. The command line prints them without a traceback."""


class CopolylibError(Exception):
    """Base class of the errors that the user can correct. The message states how."""


class InputError(CopolylibError, ValueError):
    """A file, table, parameter or setting is invalid."""


class DataUnavailableError(CopolylibError):
    """A published data set isn't on disk and can't be downloaded."""
