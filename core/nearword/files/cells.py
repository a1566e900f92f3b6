"""Typed values from JSON and Parquet, spelt as a CSV would hold them."""

from nearword.runtime.errors import InvalidFile


def cell_text(value: object, file: str, column: str) -> str:
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return "" if value != value else str(value).removesuffix(".0")
        case list():
            return " ".join(cell_text(item, file, column) for item in value).strip()
        case dict() | tuple() | bytes():
            raise InvalidFile(
                f"{file}: column {column!r} holds objects or bytes. Choose a column of text."
            )
    return str(value)
