"""Users' files: finding them, opening them and reading tables from them."""

from nearword.files.columns import Table
from nearword.files.finding import find_source, find_sources
from nearword.files.source import Source
from nearword.files.tables import is_table, open_table

__all__ = ["Source", "Table", "find_source", "find_sources", "is_table", "open_table"]
