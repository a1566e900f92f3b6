"""Commands that train word vectors: `train`, its preview `tokenize`, and `fetch` for data."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from nearword import InvalidRequest
from nearword.files import downloads
from nearword_app.cli.inputs import column_names
from nearword_app.cli.options import AsCsv, IndexKind, Out, Overwrite
from nearword_app.cli.output import Cell, old_show
from nearword_app.cli.terminal import printable, shown_progress
from nearword_trainer.algorithms import NAMES

if TYPE_CHECKING:
    from nearword_trainer.pipeline.preview import Line


def _flag(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the corpus")


def _setting(help: str, metavar: str = "N") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="The algorithm's settings")


# The flags that `train` and `tokenize` share.
Corpus = Annotated[
    list[str],
    Argument(metavar="CORPUS...", help="Files, folders, globs or URLs; - for standard input."),
]
TokenizerKind = Annotated[
    str | None,
    _flag(
        "How to split text: words, whitespace, technical, unicode (also for Chinese, Japanese "
        "and Thai), or none for ready-made tokens. Default: words.",
        metavar="KIND",
    ),
]
TokenPattern = Annotated[
    str | None, _flag("A regular expression that matches one token.", metavar="REGEX")
]
KeepCase = Annotated[bool, _flag("Do not fold letter case.", "--keep-case")]
CorpusEncoding = Annotated[str, _flag("The text encoding of the files.", metavar="NAME")]
EncodingErrors = Annotated[
    str, _flag("strict, or replace to go on past undecodable bytes.", metavar="MODE")
]
CorpusTextColumn = Annotated[
    str | None, _flag("A table's column of text, by name or by number from 1.", metavar="COLUMN")
]
NoHeader = Annotated[bool, _flag("The table's first row is data.", "--no-header")]
Document = Annotated[
    str | None,
    _flag("What counts as a document in plain text: paragraph, line or file.", metavar="UNIT"),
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
Unwrap = Annotated[bool, _flag("Join the wrapped lines of each paragraph.", "--unwrap")]
StripMarkup = Annotated[bool, _flag("Remove tags and decode entities.", "--strip-markup")]
Lemmas = Annotated[bool, _flag("Read the lemmas of CoNLL-U files.", "--lemmas")]
Phrases = Annotated[bool, _flag("Join collocations, such as new_york.", "--phrases")]
CorpusMinCount = Annotated[int, _flag("Leave out words seen fewer than N times.", metavar="N")]
MaxVocab = Annotated[int | None, _flag("Keep at most this many words.", metavar="N")]


def train(
    corpus: Corpus,
    out: Out,
    algorithm: Annotated[str, Option(metavar="NAME", help=f"One of {', '.join(NAMES)}.")] = "sgns",
    dim: Annotated[int | None, _setting("Dimensions. Default 100; hal 200.")] = None,
    window: Annotated[
        int | None, _setting("Context words on each side. Default: by the corpus.")
    ] = None,
    negatives: Annotated[int | None, _setting("Negative samples for each pair. Default 5.")] = None,
    subsample: Annotated[
        float | None,
        _setting("The threshold for subsampling frequent words; 0 keeps all.", "T"),
    ] = None,
    epochs: Annotated[int | None, _setting("Passes over the data. Default: by the corpus.")] = None,
    learning_rate: Annotated[float | None, _setting("The initial learning rate.", "RATE")] = None,
    x_max: Annotated[
        float | None, _setting("For glove: the count at which a pair gets full weight. Default 10.")
    ] = None,
    distance_power: Annotated[
        float | None,
        _setting("For glove: a context at distance d counts 1 / d^P. Default: by the corpus.", "P"),
    ] = None,
    unseen_pairs: Annotated[
        float | None,
        _setting(
            "For glove: draw N pairs for each token, and also fit those that never occur. "
            "Default: by the corpus."
        ),
    ] = None,
    min_ngram: Annotated[
        int | None, _setting("Characters in subword's shortest n-gram. Default 3.")
    ] = None,
    max_ngram: Annotated[
        int | None, _setting("Characters in subword's longest n-gram. Default 6.")
    ] = None,
    context_weight: Annotated[
        float | None, _setting("Add this much of each word's context vector to its own.", "WEIGHT")
    ] = None,
    ppmi_weight: Annotated[
        float | None, _setting("Join the vectors with PPMI's, which weigh this much.", "WEIGHT")
    ] = None,
    center: Annotated[
        bool | None, _setting("Subtract the mean vector. Default: by the corpus.", "")
    ] = None,
    memory: Annotated[
        str | None,
        _setting("Memory for co-occurrence counts, such as 512MB. The rest spill to disk.", "SIZE"),
    ] = None,
    textbook: Annotated[
        bool,
        Option(
            "--textbook", help="Train the plain algorithm, with fixed settings, not chosen ones."
        ),
    ] = False,
    init: Annotated[
        str | None,
        Option(metavar="DIR", help="Start from this model's vectors, and keep all of its words."),
    ] = None,
    freeze: Annotated[
        bool, Option("--freeze", help="With --init, train only the words that are new.")
    ] = False,
    tokenizer: TokenizerKind = None,
    token_pattern: TokenPattern = None,
    keep_case: KeepCase = False,
    encoding: CorpusEncoding = "utf-8",
    encoding_errors: EncodingErrors = "strict",
    text_column: CorpusTextColumn = None,
    no_header: NoHeader = False,
    document: Document = None,
    metadata: Metadata = None,
    metadata_table: MetadataTable = None,
    where: Where = None,
    dedupe: Dedupe = False,
    dehyphenate: Dehyphenate = False,
    unwrap: Unwrap = False,
    strip_markup: StripMarkup = False,
    lemmas: Lemmas = False,
    phrases: Phrases = False,
    min_count: CorpusMinCount = 5,
    max_vocab: MaxVocab = None,
    threads: Annotated[
        int | None, Option(metavar="N", help="Training threads. Default: every usable core.")
    ] = None,
    device: Annotated[
        str,
        Option(
            metavar="NAME",
            help="cpu, or the experimental CUDA back end: cuda or cuda:N. "
            "torch-cpu runs that back end on a CPU.",
        ),
    ] = "cpu",
    scheduler: Annotated[
        str | None,
        Option(
            metavar="ADDRESS", help="Experimental: train on this Dask cluster, or on a `local` one."
        ),
    ] = None,
    work_dir: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Experimental, with --scheduler: a folder that every worker can reach. "
            "Default: inside --out.",
        ),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds every random choice.")] = 1,
    deterministic: Annotated[
        bool, Option("--deterministic", help="Produce identical vectors on every run.")
    ] = False,
    replicates: Annotated[
        int, Option(metavar="N", help="Also train N models on resampled documents, for error bars.")
    ] = 0,
    keep_text: Annotated[
        bool,
        Option("--keep-text", help="Store the text in the model, for `evidence` and `senses`."),
    ] = False,
    split_by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="Train a model for each value, in DIR/VALUE. Give A,B for each combination.",
        ),
    ] = None,
    period: Annotated[
        int | None,
        Option(
            metavar="YEARS", help="With --split-by, group years or dates into periods this long."
        ),
    ] = None,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    require: Annotated[
        list[str] | None,
        Option(
            metavar="FILE=SCORE",
            help="Publish the model only if it reaches SCORE on this evaluation file.",
        ),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue a stopped run from its last checkpoint.")
    ] = False,
) -> None:
    """Train word vectors on a corpus."""
    # Each flag is the library's option of the same name.
    options: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    import nearword_trainer

    if period is not None and split_by is None:
        raise InvalidRequest("--period groups the dates of a column: name it with --split-by.")
    if split_by is not None:
        options["split_by"] = column_names(split_by)
    run = nearword_trainer.train if split_by is None else nearword_trainer.train_split
    with shown_progress() as progress:
        run(**options, progress=progress)


def tokenize(
    corpus: Corpus,
    tokenizer: TokenizerKind = None,
    token_pattern: TokenPattern = None,
    keep_case: KeepCase = False,
    encoding: CorpusEncoding = "utf-8",
    encoding_errors: EncodingErrors = "strict",
    text_column: CorpusTextColumn = None,
    no_header: NoHeader = False,
    document: Document = None,
    metadata: Metadata = None,
    metadata_table: MetadataTable = None,
    where: Where = None,
    dedupe: Dedupe = False,
    dehyphenate: Dehyphenate = False,
    unwrap: Unwrap = False,
    strip_markup: StripMarkup = False,
    lemmas: Lemmas = False,
    phrases: Phrases = False,
    min_count: CorpusMinCount = 1,
    max_vocab: MaxVocab = None,
    limit: Annotated[int, Option(metavar="N", help="Stop after N tokens; 0 prints all.")] = 1000,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    as_csv: AsCsv = False,
) -> None:
    """Preview the tokens that training would see, with a blank line between documents."""
    flags = dict(locals())
    from nearword.text.tokenizer import VERBATIM, Tokenizer
    from nearword_trainer.corpus.options import CorpusOptions
    from nearword_trainer.corpus.token_lists import holds_token_lists
    from nearword_trainer.pipeline.preview import Preview, preview

    given = {
        name: flags[name] for name in CorpusOptions.__dataclass_fields__ if flags[name] is not None
    }
    reading = CorpusOptions(**given)
    if not (tokenizer or token_pattern) and holds_token_lists(corpus, reading):
        tokenizer = VERBATIM
    lines = preview(
        corpus, Tokenizer(tokenizer or "words", keep_case, token_pattern), reading, limit=limit
    )
    if not as_json and not as_csv:
        _print_tokens(lines)
        return
    result = Preview(list(lines))
    columns = list(result.lines[0].metadata) if result.lines else []
    rows = map(_token_row, result.lines)
    old_show(result, ["document", "line", *columns, "tokens"], rows, as_json=as_json, as_csv=as_csv)


def fetch(name: Annotated[str, Argument(help=f"One of {', '.join(downloads.DATA_SETS)}.")]) -> None:
    """Download a public data set into NEARWORD_DATA, once, and print its path."""
    with shown_progress() as progress:
        path = downloads.fetch(name, progress=progress)
    print(path)


def _token_row(line: "Line") -> list[Cell]:
    return [line.document, line.line, *line.metadata.values(), " ".join(line.tokens)]


def _print_tokens(lines: Iterable["Line"]) -> None:
    """Print the tokens as they come. Pieces of one long line are joined again."""
    last = None
    for line in lines:
        separator = " " if last and last.line == line.line else "\n"
        if last is None or last.document != line.document:
            values = ", ".join(f"{name}={value}" for name, value in line.metadata.items())
            separator = ("\n\n" if last else "") + (f"# {printable(values)}\n" if values else "")
        print(separator + printable(" ".join(line.tokens)), end="")
        last = line
    if last:
        print(flush=True)
