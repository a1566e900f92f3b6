from typer import Typer

import nearword
from nearword.queries.synonyms import synonyms as find_synonyms
from nearword_app.cli import synonym_options as flags
from nearword_app.cli.options import ASK, AsCsv, AsJson, Encoding, ModelDirectory
from nearword_app.cli.output import show
from nearword_app.cli.terminal import shown_progress
from nearword_app.cli.word_arguments import Words, WordsFile, given_words

commands = Typer()


@commands.command(rich_help_panel=ASK)
def synonyms(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    k: flags.Most = None,
    threshold: flags.Threshold = None,
    mutual: flags.Mutual = False,
    allow: flags.Allow = None,
    deny: flags.Deny = None,
    max_rank: flags.MaxRank = None,
    min_count: flags.MinCount = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Propose synonyms for some words, or for all. Antonyms are neighbours too: read the list."""
    model = nearword.load(directory)
    asked = given_words(words, words_file, encoding) if words or words_file else None
    options = flags.chosen(asked, k, threshold, mutual, allow, deny, encoding)
    with shown_progress() as progress:
        result = find_synonyms(
            model, max_rank=max_rank, min_count=min_count, progress=progress, **options
        )
    rows = [(r.word, found.word, found.score) for r in result.results for found in r.synonyms]
    show(result, ["word", "synonym", "score"], rows, as_json=as_json, as_csv=as_csv)
