"""The one error family that every layer shares."""


class UserError(Exception):
    """A problem that the user can fix. The message names the cause and the remedy."""


class UnreadableError(UserError):
    """A file that the worker's GDAL cannot open. QGIS's may know its format."""

    def __init__(self, message: str, source: str = "") -> None:
        super().__init__(message)
        self.source = source
