"""Reading the texts to classify from a user's file."""

from nearword.files.columns import has_columns, list_columns
from nearword.files.finding import find_source
from nearword.files.tables import is_table, open_table
from nearword.runtime.errors import InvalidFile


def read_texts(path: str, *, column: str | None = None, encoding: str = "utf-8") -> list[str]:
    """Read a table's `column` (by default `text`), or else each line that is not blank."""
    source = find_source(path)
    if column is None and not is_table(source):
        with source.open_text(encoding=encoding) as lines:
            texts = [line.strip() for line in lines if not line.isspace()]
    else:
        table = open_table(source, needs=[column] if column else [], encoding=encoding)
        if column is None and not has_columns(table.columns, ["text"]):
            raise InvalidFile(
                f"{source.name} is a table. Name its column of text with --text-column: "
                f"{list_columns(table.columns)}.",
                "text_column",
            )
        texts = [text for (text,) in table.rows([column or "text"])]
    if not texts:
        raise InvalidFile(f"{source.name} holds no texts. Check the file.", "texts")
    return texts


def read_pairs(
    path: str, *, column: str | None, pair_column: str, encoding: str = "utf-8"
) -> tuple[list[str], list[str]]:
    """Read pairs of texts from a table, as a list of the first and a list of the second."""
    source, columns = find_source(path), [column or "text", pair_column]
    rows = list(open_table(source, needs=columns, encoding=encoding).rows(columns))
    if not rows:
        raise InvalidFile(f"{source.name} holds no texts. Check the file.", "texts")
    return [first for first, _ in rows], [second for _, second in rows]
