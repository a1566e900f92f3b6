from typing import Annotated, Any

from typer import Option, Typer

from nearword import InvalidRequest
from nearword_app.cli import corpus_options as reading
from nearword_app.cli.options import MAKE, IndexKind, Out, Overwrite
from nearword_app.cli.terminal import shown_progress
from nearword_trainer.algorithms import NAMES

commands = Typer()


def _setting(help: str, metavar: str = "N") -> Any:
    return Option(help=help, metavar=metavar, rich_help_panel="The algorithm's settings")


@commands.command(rich_help_panel=MAKE)
def train(
    corpus: reading.Corpus,
    out: Out,
    algorithm: Annotated[str, Option(metavar="NAME", help=", ".join(NAMES))] = "sgns",
    dim: Annotated[int | None, _setting("Dimensions. Default 100; hal 200.")] = None,
    window: Annotated[
        int | None, _setting("Words on each side. Default 5; glove and hal 10.")
    ] = None,
    negatives: Annotated[int | None, _setting("Negatives for each pair. Default 5.")] = None,
    subsample: Annotated[
        float | None, _setting("Thin out commoner words; 0 keeps all. Default 1e-4.", "T")
    ] = None,
    epochs: Annotated[
        int | None, _setting("Passes over the data. Default 5; glove and softmax 15.")
    ] = None,
    learning_rate: Annotated[float | None, _setting("The first step size.", "RATE")] = None,
    x_max: Annotated[
        float | None, _setting("The count of full weight in glove. Default 10.")
    ] = None,
    min_ngram: Annotated[
        int | None, _setting("Characters in subword's shortest n-gram. Default 3.")
    ] = None,
    max_ngram: Annotated[
        int | None, _setting("Characters in subword's longest n-gram. Default 6.")
    ] = None,
    memory: Annotated[
        str | None, _setting("Counts past this, such as 512MB, spill to disk.", "SIZE")
    ] = None,
    tokenizer: reading.TokenizerKind = "words",
    token_pattern: reading.TokenPattern = None,
    keep_case: reading.KeepCase = False,
    encoding: reading.Encoding = "utf-8",
    encoding_errors: reading.EncodingErrors = "strict",
    text_column: reading.TextColumn = None,
    document: reading.Document = None,
    metadata: reading.Metadata = None,
    metadata_table: reading.MetadataTable = None,
    where: reading.Where = None,
    dedupe: reading.Dedupe = False,
    dehyphenate: reading.Dehyphenate = False,
    phrases: reading.Phrases = False,
    min_count: reading.MinCount = 5,
    max_vocab: reading.MaxVocab = None,
    threads: Annotated[int | None, Option(metavar="N", help="Default: every usable core.")] = None,
    device: Annotated[
        str,
        Option(metavar="NAME", help="cpu, cuda or cuda:N. torch-cpu runs the GPU's code on a CPU."),
    ] = "cpu",
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster, or on a `local` one.")
    ] = None,
    work_dir: Annotated[
        str | None,
        Option(metavar="URL", help="A folder that every worker reaches. Default: inside --out."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds every random choice.")] = 1,
    deterministic: Annotated[
        bool, Option("--deterministic", help="Give the same bytes on every run.")
    ] = False,
    replicates: Annotated[
        int, Option(metavar="N", help="Also train N models on resampled documents, for error bars.")
    ] = 0,
    keep_text: Annotated[
        bool, Option("--keep-text", help="Store the text in the model, for evidence.")
    ] = False,
    split_by: Annotated[
        str | None, Option(metavar="COLUMN", help="Train a model for each value, in DIR/VALUE.")
    ] = None,
    period: Annotated[
        int | None,
        Option(metavar="YEARS", help="With --split-by, group years or dates into such periods."),
    ] = None,
    index: IndexKind = "auto",
    overwrite: Overwrite = False,
    require: Annotated[
        list[str] | None,
        Option(metavar="FILE=SCORE", help="Publish only with this score on this evaluation file."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Go on from a stopped run's last checkpoint.")
    ] = False,
) -> None:
    """Learn word vectors from text."""
    # Each flag is the library's option of the same name.
    options: dict[str, Any] = {name: value for name, value in locals().items() if value is not None}
    import nearword_trainer

    if period is not None and split_by is None:
        raise InvalidRequest("--period groups the dates of a column: name it with --split-by.")
    learn = nearword_trainer.train if split_by is None else nearword_trainer.train_split
    with shown_progress() as progress:
        learn(**options, progress=progress)
