"""Reading people's ratings of word pairs, for the `judgements` study."""

from collections.abc import Sequence
from typing import Annotated

from nearword.files.header import headings_among
from nearword.files.ratings import rated_pairs, without_comments
from nearword.files.tables import find_selection, read_small
from nearword.questions.studies.judgements import Rating
from nearword.runtime.errors import InvalidFile
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Encoding, File


@operation
def read_ratings(
    path: Annotated[File, "A table of two words and a rating on each row."],
    *,
    columns: Annotated[
        Sequence[Column], "The two words and the rating, where the table leaves them in doubt."
    ] = (),
    group_by: Annotated[
        Column | Sequence[Column], "The columns whose values divide the ratings into groups."
    ] = (),
    encoding: Encoding = "utf-8",
) -> list[Rating]:
    """Read people's ratings of word pairs, for `judgements`."""
    source, names = find_selection(path)
    names = list(columns or names)
    group_by = [group_by] if isinstance(group_by, str) else group_by
    headings = [*headings_among(names), *headings_among(group_by)]
    table = read_small(source, headings, encoding)
    table = table.below_title(without_comments(table.rows))
    if not (pairs := rated_pairs(table, names, group_by, strict=True)):
        raise InvalidFile(f"{source.name} holds no ratings. Each row needs two words and a number.")
    return [Rating(*pair) for pair in pairs]
