"""The declarations of `train`, `train_split` and `preview`.

The command line reads them for every `--help`, so each imports its work only when it is called.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from annotated_types import Ge

from nearword import InvalidRequest, Model
from nearword.runtime.environment import require
from nearword.runtime.operation import operation
from nearword.runtime.parameters import Column, Columns, File, Metavar, Out
from nearword.runtime.progress import Progress
from nearword.runtime.progress_bar import in_notebook
from nearword.store.temporary import temporary_model_directory
from nearword_trainer.corpus.options import CorpusOptions, MinCount, TokenizerOptions
from nearword_trainer.planning.options import RunOptions, UpdateOptions, take_options
from nearword_trainer.runtime.settings import GivenSettings

if TYPE_CHECKING:
    from nearword_trainer.pipeline.preview import Line

OPTIONS = (RunOptions, GivenSettings, TokenizerOptions, CorpusOptions)

Paths = Annotated[
    Sequence[Annotated[str, Metavar("CORPUS")]],
    "Files, folders, globs or URLs; - for standard input.",
]
# Data in memory comes in too many classes to name.
Corpus = Paths | Any


@dataclass(frozen=True, kw_only=True)
class PreviewOptions(CorpusOptions):
    """A preview keeps rare words by default, so that it need not count the whole corpus."""

    min_count: MinCount = 1


@operation(options=(*OPTIONS, UpdateOptions))
def train(
    corpus: Corpus = None,
    out: Out | None = None,
    *,
    texts: Annotated[Iterable[str] | Any, "An iterable of strings, in place of `corpus`."] = None,
    progress: Progress = in_notebook,
    **options: Any,
) -> Model:
    """Train word vectors on a corpus.

    Beside paths, `corpus` may be a table (pandas, Polars, Arrow, Hugging Face), a Series of texts,
    or an iterable of token lists, which are kept verbatim. Without `out` the model lasts until
    Python exits, unless `Model.save` keeps it.

    Example:
        >>> import nearword_trainer
        >>> texts = ["the cat sat on the mat", "the dog sat on the rug"] * 50
        >>> sorted(nearword_trainer.train(texts=texts, dim=16).words())
        ['cat', 'dog', 'mat', 'on', 'rug', 'sat', 'the']
    """
    if isinstance(texts, str):
        raise InvalidRequest("texts is one string; give a list.", "texts")
    require("numba", "Training")
    from nearword_trainer.pipeline.training import train_model
    from nearword_trainer.planning.updates import is_update, update_options

    directory, asked = _directory(out), UpdateOptions(**take_options(options, UpdateOptions))
    if is_update(asked, options, directory):
        from nearword_trainer.pipeline.updating import update_model

        options, retire = update_options(corpus, options), list(map(str, asked.retire))
        return update_model(corpus, texts, directory, options, retire, progress)
    return train_model(corpus, texts, directory, options, progress)


@operation(options=OPTIONS)
def train_split(
    corpus: Corpus,
    out: Annotated[Out | None, "The folder for the models."] = None,
    *,
    split_by: Annotated[
        Column | Columns,
        "Train a model for each value of this column, in a folder of that name inside `out`. "
        "Several columns give a model for each combination.",
    ],
    period: Annotated[
        int | None,
        "Group the years or dates of `split_by` into periods of this many years.",
        Metavar("YEARS"),
        Ge(1),
    ] = None,
    progress: Progress = in_notebook,
    **options: Any,
) -> dict[str, Model]:
    """Train a model for each value of a column, from one pass over the text.

    The models are returned by value. One of a combination of values is named like "R_1990".
    """
    require("numba", "Training")
    from nearword_trainer.pipeline.splitting import train_models

    columns = [split_by] if isinstance(split_by, str) else list(split_by)
    return train_models(corpus, _directory(out), columns, period, options, progress)


@operation(options=(TokenizerOptions, PreviewOptions))
def preview(
    corpus: Paths,
    *,
    limit: Annotated[int, "Stop after this many tokens; 0 gives all.", Ge(0)] = 1000,
    **options: Any,
) -> Iterator["Line"]:
    """The tokens that training would see, line by line.

    Only the start of the corpus is read, unless words have to be counted: to leave out the rare,
    or to find phrases.
    """
    from nearword_trainer.pipeline.preview import token_lines

    tokenizing = TokenizerOptions(**take_options(options, TokenizerOptions))
    return token_lines(corpus, tokenizing, PreviewOptions(**options), limit)


def _directory(out: File | None) -> Path:
    return temporary_model_directory() if out is None else Path(out)
