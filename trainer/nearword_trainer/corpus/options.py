"""The options for reading a corpus and choosing its vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Literal, get_args

from annotated_types import Ge

from nearword.files.source import Decoding, find_codec
from nearword.runtime.errors import InvalidRequest
from nearword.runtime.parameters import Column, Encoding, File, Metavar
from nearword.text.tokenizer import STANDARD, VERBATIM, Tokenizer

Document = Literal["paragraph", "line", "file"]
DOCUMENTS = get_args(Document)
MinCount = Annotated[int, "Leave out the words that are seen fewer times than this.", Ge(1)]


@dataclass(frozen=True, kw_only=True)
class TokenizerOptions:
    """How text becomes words. Each field is a keyword of `train`."""

    tokenizer: Annotated[
        str | None,
        "How to split text: standard (Unicode's words, in any language), words (runs of letters), "
        "technical, unicode, whitespace, or none for ready-made tokens. Default: standard.",
        Metavar("KIND"),
    ] = None
    token_pattern: Annotated[
        str | None, "A regular expression that matches one token.", Metavar("REGEX")
    ] = None
    keep_case: Annotated[bool, "Do not fold letter case."] = False

    def build(self) -> Tokenizer:
        default = STANDARD if self.token_pattern is None else "words"
        return Tokenizer(self.tokenizer or default, self.keep_case, self.token_pattern)


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """How files become documents, and which of their words are kept.

    Each field is a keyword of `train`, and its name is stored in a model's manifest.
    """

    encoding: Encoding = "utf-8"
    encoding_errors: Annotated[
        Literal["strict", "replace", "skip"],
        "Stop at undecodable bytes, replace them, or skip the files of a folder that have them.",
        Metavar("MODE"),
    ] = "strict"
    text_column: Annotated[
        Column | None, "A table's column of text, by name or by number from 1."
    ] = None
    sheet: Annotated[
        str | None, "Read only this sheet of a workbook. Default: all that have the columns."
    ] = None
    no_header: Annotated[bool, "The table's first row is data."] = False
    document: Annotated[
        Document | None, "What counts as a document in plain text.", Metavar("UNIT")
    ] = None
    # The command passes these on unsplit, since a column's own name may hold a comma.
    metadata: Annotated[
        str | Sequence[Annotated[str, Metavar("COLUMNS")]], "Keep these columns with each document."
    ] = ()
    metadata_table: Annotated[
        File | None, "A table of metadata for text files, keyed by file name."
    ] = None
    where: Annotated[
        str | Sequence[Annotated[str, Metavar("COLUMN=VALUE")]],
        "Read only the documents that match a condition, such as year=1990.",
    ] = ()
    dedupe: Annotated[bool, "Drop repeated documents."] = False
    dehyphenate: Annotated[bool, "Rejoin words split across lines."] = False
    unwrap: Annotated[
        bool | None, "Join the lines of each paragraph. Default: in the files that are wrapped."
    ] = None
    strip_markup: Annotated[
        bool | None, "Remove tags and decode entities. Default: all but what may be source code."
    ] = None
    lemmas: Annotated[bool, "Read the lemmas of CoNLL-U files."] = False
    phrases: Annotated[bool, "Join collocations, such as new_york."] = False
    min_count: MinCount = 5
    max_vocab: Annotated[int | None, "Keep at most this many words.", Ge(2)] = None

    def __post_init__(self) -> None:
        for name in ("metadata", "where"):
            given = getattr(self, name)  # A list from JSON, or one string from a caller.
            values = (given,) if isinstance(given, str) else tuple(dict.fromkeys(given))
            object.__setattr__(self, name, values)
        if self.metadata_table is not None:
            object.__setattr__(self, "metadata_table", str(self.metadata_table))
        find_codec(self.encoding)
        self.conditions()

    @property
    def decoding(self) -> Decoding:
        """How to open the corpus's files as text."""
        remedy = 'go on with `encoding_errors="replace"`'
        errors = "replace" if self.encoding_errors == "replace" else "strict"
        return Decoding(encoding=self.encoding, errors=errors, remedy=remedy)

    @property
    def header(self) -> bool | None:
        """`open_table`'s argument for the corpus's tables."""
        return False if self.no_header else None

    def for_tokenizer(self, tokenizer: Tokenizer) -> "CorpusOptions":
        """The options without the cleaning by default that would spoil this text's units."""
        ready_made = tokenizer.kind in (VERBATIM, "whitespace")
        return replace(
            self,
            unwrap=bool(self.unwrap) if ready_made or self.document == "line" else self.unwrap,
            strip_markup=bool(self.strip_markup) if ready_made else self.strip_markup,
        )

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
                    f"where is {condition!r}; write it as COLUMN=VALUE, such as year=1990. "
                    "Give it several times to allow several values.",
                    "where",
                )
            allowed.setdefault(column, []).append(value)
        return allowed
