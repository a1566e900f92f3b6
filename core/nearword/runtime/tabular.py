"""`Tabular`, the mixin that gives an answer with rows `to_pandas()` and a table in Jupyter."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, is_dataclass
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any, ClassVar, Union, get_args, get_origin, get_type_hints

from nearword.runtime.environment import require
from nearword.runtime.errors import check_choice

if TYPE_CHECKING:
    import pandas

Columns = dict[str, list[Any]]

SHOWN_ROWS = 60
SHOWN_ITEMS = 20


class Tabular:
    """A dataclass of which one field, a list or dict of dataclasses, is a table.

    `class Answer(Tabular, rows="scores")` names that field; the default is the first such. Where
    each of its items holds the real rows, `by="query"` stacks those, and names the column that
    tells them apart: it holds an item's first field if that is text, or else its position.
    """

    _rows: ClassVar[str | None]
    _by: ClassVar[str | None]

    def __init_subclass__(cls, rows: str | None = None, by: str | None = None) -> None:
        cls._rows, cls._by = rows, by

    def to_pandas(self, table: str | None = None) -> "pandas.DataFrame":
        """The answer's rows as a DataFrame. `table` names another of its fields that has rows."""
        require("pandas", "to_pandas")
        import pandas

        if table is not None:
            check_choice("table", table, list(row_types(type(self))))
        columns = self._columns() if table is None else self._columns_of(table)
        return pandas.DataFrame({name: [*map(_plain, cells)] for name, cells in columns.items()})

    def _repr_html_(self) -> str:
        """The table, less its empty columns, and below it the answer's other fields."""
        columns = {
            name: cells
            for name, cells in self._columns().items()
            if not cells or any(cell is not None for cell in cells)
        }
        rows = list(zip(*columns.values(), strict=True))
        notes = [f"The first {SHOWN_ROWS} of {len(rows):,} rows."] if len(rows) > SHOWN_ROWS else []
        return (
            # The two classes keep MathJax from reading a text's dollar signs as a formula.
            '<div class="tex2jax_ignore mathjax_ignore"><table>'
            f"<thead>{_html_row('th', list(columns))}</thead>"
            f"<tbody>{''.join(_html_row('td', row) for row in rows[:SHOWN_ROWS])}</tbody></table>"
            f"<p>{'<br>'.join(map(html.escape, [*notes, *self._other_fields(columns)]))}</p></div>"
        )

    def _columns(self) -> Columns:
        """The main table. An answer whose rows are not dataclasses overrides this."""
        return self._columns_of(self._main_field() or "")

    def _main_field(self) -> str | None:
        return self._rows or next(iter(row_types(type(self))), None)

    def _columns_of(self, field: str) -> Columns:
        items, item_type = getattr(self, field) or [], row_types(type(self))[field]
        if get_origin(_field_types(type(self))[field]) is dict:
            items = dict(items)
            return {"name": list(items)} | _flattened(item_type, list(items.values()))
        if self._by is None or field != self._main_field():
            return _flattened(item_type, items)
        inner, row_type = next(iter(row_types(item_type).items()))
        labels: list[str | int] = []
        rows: list[Any] = []
        for position, item in enumerate(items):
            first = getattr(item, fields(item)[0].name)
            rows += (own := getattr(item, inner) or [])
            labels += [first if isinstance(first, str) else position] * len(own)
        return {self._by: labels} | _flattened(row_type, rows)

    def _other_fields(self, columns: Columns) -> Iterator[str]:
        tables, main = row_types(type(self)), self._main_field()
        for name, value in vars(self).items():
            if name == main or any(value is cells for cells in columns.values()):
                continue
            if name in tables and value:
                yield f"{name}: {len(value):,} rows, in to_pandas({name!r})"
            elif text := as_text(value):
                yield f"{name}: {text}"


def columns_of(answer: Any, *names: str) -> Columns:
    """An answer's main table, or one row of its fields: of `names`, or all if it has no table."""
    if isinstance(answer, Tabular) and not names:
        return answer._columns()
    columns: Columns = {}
    for name, hint in _field_types(type(answer)).items():
        if name in names or not names:
            columns |= _flattened(hint, [getattr(answer, name)], (name,))
    return columns


def row_types(answer: type) -> dict[str, type]:
    """For each field of a dataclass that is a list or dict of dataclasses, their class."""
    return {
        name: item
        for name, hint in _field_types(answer).items()
        if get_origin(hint) in (list, dict) and is_dataclass(item := get_args(hint)[-1])
        if isinstance(item, type)
    }


def _field_types(cls: type) -> dict[str, Any]:
    """The type of each field of a dataclass, without its `| None`."""
    hints = get_type_hints(cls)
    return {field.name: _required(hints[field.name]) for field in fields(cls)}


def _required(hint: Any) -> Any:
    if get_origin(hint) not in (Union, UnionType):
        return hint
    choices = [choice for choice in get_args(hint) if choice is not NoneType]
    return choices[0] if len(choices) == 1 else hint


def _flattened(hint: Any, values: Sequence[Any], path: tuple[str, ...] = ()) -> Columns:
    """Values of one type as columns. A nested field or key gives a name such as `interval_low`."""
    if isinstance(hint, type) and is_dataclass(hint):
        members = [
            (name, inner, [getattr(value, name, None) for value in values])
            for name, inner in _field_types(hint).items()
        ]
    elif get_origin(hint) is dict:
        inner = _required(get_args(hint)[1])
        keys = dict.fromkeys(key for value in values for key in value or ())
        members = [(str(key), inner, [(value or {}).get(key) for value in values]) for key in keys]
    else:
        return {"_".join(path): list(values)}
    columns: Columns = {}
    for name, inner, cells in members:
        columns |= _flattened(inner, cells, (*path, name))
    return columns


def _plain(cell: Any) -> Any:
    """A cell with dicts in place of dataclasses, which Parquet and JSON can hold."""
    if isinstance(cell, list) and cell and is_dataclass(cell[0]):
        return [asdict(item) for item in cell]
    return cell


def _html_row(tag: str, cells: Sequence[Any]) -> str:
    return f"<tr>{''.join(f'<{tag}>{html.escape(as_text(cell))}</{tag}>' for cell in cells)}</tr>"


def as_text(value: Any, most: int | None = SHOWN_ITEMS) -> str:
    """A value as a short text, with `most` of a list's items. A dataclass there shows one field."""
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.4f}" if value == 0 or abs(value) >= 1e-4 else f"{value:.1e}"
    if is_dataclass(value):
        return as_text(vars(value))
    if isinstance(value, Mapping):
        named = [f"{name} {text}" for name, item in value.items() if (text := as_text(item))]
        return f"({as_text(named)})" if named else ""
    if isinstance(value, list | tuple):
        shown = [
            as_text(getattr(item, fields(item)[0].name) if is_dataclass(item) else item)
            for item in value[:most]
        ]
        more = f" and {len(value) - len(shown):,} more" if len(value) > len(shown) else ""
        return (":" if isinstance(value, tuple) else ", ").join(shown) + more
    return str(value)
