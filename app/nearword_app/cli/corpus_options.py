"""The flags that say how to read and tokenize a corpus."""

from typing import Annotated, Any

from typer import Argument, Option


def _flag(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the corpus")


Corpus = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Files, folders, globs or URLs; - for standard input."),
]
TokenizerKind = Annotated[str, _flag("words, whitespace or technical.", metavar="KIND")]
TokenPattern = Annotated[
    str | None, _flag("A regular expression that matches one token.", metavar="REGEX")
]
KeepCase = Annotated[bool, _flag("Do not fold letter case.", "--keep-case")]
Encoding = Annotated[str, _flag("The encoding of the files.", metavar="NAME")]
EncodingErrors = Annotated[
    str, _flag("strict, or replace to go on past undecodable bytes.", metavar="MODE")
]
TextColumn = Annotated[str | None, _flag("A table's column of text.", metavar="COLUMN")]
Document = Annotated[
    str | None, _flag("What a document is in text: paragraph, line or file.", metavar="UNIT")
]
Metadata = Annotated[
    list[str] | None, _flag("Keep this column with each document. Repeatable.", metavar="COLUMN")
]
MetadataTable = Annotated[
    str | None, _flag("A table of metadata for text files, keyed by file name.", metavar="FILE")
]
Where = Annotated[
    list[str] | None, _flag("Read only the matching documents. Repeatable.", metavar="COLUMN=VALUE")
]
Dedupe = Annotated[bool, _flag("Drop repeated documents.", "--dedupe")]
Dehyphenate = Annotated[bool, _flag("Rejoin words split across lines.", "--dehyphenate")]
Phrases = Annotated[bool, _flag("Join collocations, such as new_york.", "--phrases")]
MinCount = Annotated[int, _flag("Leave out rarer words.", metavar="N")]
MaxVocab = Annotated[int | None, _flag("Keep at most this many words.", metavar="N")]
