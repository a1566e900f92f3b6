"""The options for reading a corpus and choosing its vocabulary."""

from dataclasses import dataclass, replace

from nearword.files.source import Decoding, find_codec
from nearword.runtime.errors import InvalidRequest, check_at_least, check_choice

DOCUMENTS = ("paragraph", "line", "file")
ENCODING_ERRORS = ("strict", "replace")


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """How files become documents, and which of their words are kept.

    `metadata` names columns; `where` holds conditions of the form COLUMN=VALUE.
    """

    encoding: str = "utf-8"
    encoding_errors: str = "strict"
    text_column: str | None = None
    no_header: bool = False
    document: str | None = None
    metadata: tuple[str, ...] = ()
    metadata_table: str | None = None
    where: tuple[str, ...] = ()
    dedupe: bool = False
    dehyphenate: bool = False
    unwrap: bool = False
    strip_markup: bool = False
    lemmas: bool = False
    phrases: bool = False
    min_count: int = 5
    max_vocab: int | None = None

    def __post_init__(self) -> None:
        for name in ("metadata", "where"):
            given = getattr(self, name)  # A list from JSON, or one string from a caller.
            values = (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
            object.__setattr__(self, name, values)
        if self.metadata_table is not None:
            object.__setattr__(self, "metadata_table", str(self.metadata_table))
        find_codec(self.encoding)
        check_choice("--encoding-errors", self.encoding_errors, ENCODING_ERRORS)
        check_at_least("--min-count", self.min_count, 1)
        if self.document is not None:
            check_choice("--document", self.document, DOCUMENTS)
        if self.max_vocab is not None:
            check_at_least("--max-vocab", self.max_vocab, 2)
        self.conditions()

    @property
    def decoding(self) -> Decoding:
        """How to open the corpus's files as text."""
        remedy = "go on with --encoding-errors replace"
        return Decoding(encoding=self.encoding, errors=self.encoding_errors, remedy=remedy)

    @property
    def header(self) -> bool | None:
        """`open_table`'s argument for the corpus's tables."""
        return False if self.no_header else None

    def before_phrases(self) -> "CorpusOptions":
        """The options for a first pass, which keeps rare words so that no phrase spans one."""
        return replace(self, min_count=1, max_vocab=None) if self.phrases else self

    def conditions(self) -> dict[str, list[str]]:
        """The values that `where` allows in each column."""
        allowed: dict[str, list[str]] = {}
        for condition in self.where:
            column, equals, value = (part.strip() for part in condition.partition("="))
            if not column or not equals or column[-1] in "!<>":
                raise InvalidRequest(
                    f"--where is {condition!r}; write it as COLUMN=VALUE, such as year=1990. "
                    "Repeat it to allow several values.",
                    "where",
                )
            allowed.setdefault(column, []).append(value)
        return allowed
