"""Other tools' vector files, read and written."""

from nearword.formats.exporting import export
from nearword.formats.importing import import_vectors

__all__ = ["export", "import_vectors"]
