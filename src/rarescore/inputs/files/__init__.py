"""Files as people save them, read as batches of Arrow arrays."""

from rarescore.inputs.files.file import File
from rarescore.inputs.files.source import FileSource

__all__ = ["File", "FileSource"]
