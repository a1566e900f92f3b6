"""Reading people's ratings of word pairs, for the `judgements` study."""

from collections.abc import Sequence

from nearword.files.finding import StrPath
from nearword.files.header import SmallTable, headings_among
from nearword.files.ratings import rated_pairs, without_comments
from nearword.files.tables import find_selection, read_rows
from nearword.questions.studies.judgements import Rating
from nearword.runtime.errors import InvalidFile
from nearword.runtime.operation import operation


@operation
def read_ratings(
    path: StrPath,
    *,
    columns: Sequence[str] = (),
    group_by: str | Sequence[str] = (),
    encoding: str = "utf-8",
) -> list[Rating]:
    """Read a table of two words and a rating on each row.

    `columns` names those three, where the table leaves that in doubt. `group_by` names the columns
    whose values divide the ratings into groups.
    """
    source, names = find_selection(path)
    names = list(columns or names)
    group_by = [group_by] if isinstance(group_by, str) else group_by
    headings = [*headings_among(names), *headings_among(group_by)]
    rows = without_comments(read_rows(source, headings, encoding))
    table = SmallTable.below_title(source.name, rows, headings)
    if not (pairs := rated_pairs(table, names, group_by, strict=True)):
        raise InvalidFile(f"{source.name} holds no ratings. Each row needs two words and a number.")
    return [Rating(*pair) for pair in pairs]
