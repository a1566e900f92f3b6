"""Commands about single words: neighbours, analogies, similarity, synonyms and corpus evidence."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, Any

from typer import Argument, Option

import nearword
from nearword.queries.analogy import Analogy
from nearword.queries.evidence import MAX_OCCURRENCES, Evidence
from nearword.queries.passages import Passage
from nearword_app.cli.inputs import given_words, optional_list, synonym_arguments
from nearword_app.cli.options import (
    Allow,
    AsCsv,
    AsJson,
    Count,
    Deny,
    Encoding,
    MaxRank,
    MinCount,
    ModelDirectory,
    Mutual,
    OtherWord,
    SynonymCount,
    Threshold,
    Word,
    Words,
    WordsFile,
    list_option,
)
from nearword_app.cli.output import (
    INTERVAL_COLUMNS,
    Cell,
    bracket_matches,
    format_citation,
    interval_cells,
    print_lines,
    show,
)
from nearword_app.cli.terminal import shown_progress


def neighbors(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    k: Count = 10,
    exact: Annotated[
        bool, Option("--exact", help="Compare with every word instead of using the index.")
    ] = False,
    max_rank: Annotated[
        int | None, Option(metavar="N", help="Consider only the N commonest words.")
    ] = None,
    min_count: Annotated[
        int | None, Option(metavar="N", help="List only words seen at least N times.")
    ] = None,
    among: Annotated[str | None, list_option("List only these words.")] = None,
    stability: Annotated[
        bool, Option("--stability", help="Add the share of replicates that agree on each word.")
    ] = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words closest to a word, or to each of several."""
    model = nearword.load(directory)
    asked = given_words(words, words_file, encoding)
    filters: dict[str, Any] = {"exact": exact, "max_rank": max_rank, "min_count": min_count}
    filters["among"] = optional_list(among, encoding)
    header = ["word", "score", "count", *(["stability", "n"] if stability else [])]
    cells = attrgetter(*header)
    if len(asked) == 1 and words_file is None:
        one = model.neighbors(asked[0], k, stability=stability, **filters)
        show(one, header, map(cells, one.neighbors), as_json=as_json, as_csv=as_csv)
    else:
        many = model.neighbors_of_each(asked, k, stability=stability, **filters)
        table = [(one.word, *cells(found)) for one in many.results for found in one.neighbors]
        show(many, ["query", *header], table, as_json=as_json, as_csv=as_csv)


def analogy(
    directory: ModelDirectory,
    a: Annotated[str, Argument(help="Such as man.")],
    b: Annotated[str, Argument(help="Such as king.")],
    c: Annotated[str, Argument(help="Such as woman.")],
    k: Count = 10,
    method: Annotated[str, Option(help="add (3CosAdd) or mul (3CosMul).")] = "add",
    controls: Annotated[bool, Option(help="Show baselines, such as the word nearest to C.")] = True,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Solve an analogy: A is to B as C is to what?"""
    result = nearword.load(directory).analogy(a, b, c, k, method=method, controls=controls)
    rows = [(answer.word, answer.score) for answer in result.answers]
    remarks = _control_remarks(result, a, b, c)
    show(result, ["word", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def similarity(
    directory: ModelDirectory, a: Word, b: OtherWord, as_json: AsJson = False, as_csv: AsCsv = False
) -> None:
    """Give the cosine of two words, and its 95% interval if the model has replicates."""
    result = nearword.load(directory).similarity(a, b)
    row = (a, b, result.score, *interval_cells(result.interval))
    show(result, ["a", "b", "score", *INTERVAL_COLUMNS], [row], as_json=as_json, as_csv=as_csv)


def synonyms(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    k: SynonymCount = None,
    threshold: Threshold = None,
    mutual: Mutual = False,
    allow: Allow = None,
    deny: Deny = None,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Propose synonyms for some words, or for all. Review them: antonyms are neighbours too."""
    model = nearword.load(directory)
    asked = given_words(words, words_file, encoding) if words or words_file else None
    options = synonym_arguments(asked, k, threshold, mutual, allow, deny, encoding)
    with shown_progress() as progress:
        result = model.synonyms(
            max_rank=max_rank, min_count=min_count, progress=progress, **options
        )
    rows = [(r.word, found.word, found.score) for r in result.results for found in r.synonyms]
    show(result, ["word", "synonym", "score"], rows, as_json=as_json, as_csv=as_csv)


def contexts(
    directory: ModelDirectory,
    word: Word,
    k: Count = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the likeliest words around a word, with their probabilities, in a `softmax` model."""
    result = nearword.load(directory).contexts(word, k)
    rows = [(found.word, found.probability) for found in result.contexts]
    show(result, ["context", "probability"], rows, as_json=as_json, as_csv=as_csv)


def explain(
    directory: ModelDirectory,
    word: Word,
    k: Count = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the contexts that weigh most in a word's vector, in a `hal` model."""
    result = nearword.load(directory).explain(word, k)
    rows = [(found.context, found.side, found.weight) for found in result.dimensions]
    show(result, ["context", "side", "weight"], rows, as_json=as_json, as_csv=as_csv)


def evidence(
    directory: ModelDirectory,
    a: Word,
    b: Annotated[
        str | None, Argument(help="A second word. Without it, a concordance of A.")
    ] = None,
    k: Annotated[int, Option("-k", "--k", help="How many passages to show.")] = 10,
    contexts: Annotated[int, Option(help="How many shared contexts to show.")] = 10,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Show the passages that make two words close. Needs a model trained with --keep-text."""
    found = nearword.load(directory).evidence(a, b, k=k, contexts=contexts)
    if as_json or as_csv:
        rows = list(_evidence_rows(found))
        columns = list(next((passage.metadata for _, _, passage in rows), {}))
        table: list[list[Cell]] = [
            [context, share, bracket_matches(passage), passage.document, *passage.metadata.values()]
            for context, share, passage in rows
        ]
        header = ["context", "contribution", "passage", "document", *columns]
        show(found, header, table, as_json=as_json, as_csv=as_csv)
    else:
        print_lines(_evidence_report(found))


def _control_remarks(result: Analogy, a: str, b: str, c: str) -> Iterator[str]:
    if (controls := result.controls) is None:
        return
    answer = result.answers[0].word
    yield from ("", "Controls")
    for name, found, question in [
        ("unrestricted", controls.unrestricted, "when the question's own words may win"),
        ("only c", controls.only_c, f"nearest to {c}"),
        ("ignore a", controls.ignore_a, f"nearest to {b} + {c}"),
        ("opposite", controls.opposite, f"nearest to {c} - ({b} - {a})"),
        ("reversed", controls.reversed, f"{b} : {a} :: {answer} : ?, which should give {c}"),
    ]:
        yield f"  {name:<12}  {found.word:<14}  {found.score:7.4f}  {question}"
    if result.offset_mattered:
        yield f"The offset mattered: neither 'only c' nor 'ignore a' gives {answer}."
    else:
        yield f"The offset did not matter: {answer} is also the answer without {a}."


def _evidence_rows(found: Evidence) -> Iterator[tuple[str | None, float | None, Passage]]:
    yield from ((None, None, passage) for passage in found.passages)
    for context in found.contexts:
        for passage in context.passages_a + context.passages_b:
            yield context.word, context.contribution, passage


def _evidence_report(found: Evidence) -> Iterator[str]:
    counts = f"Occurrences of {found.a}: {found.count_a:,}"
    if found.b is not None:
        counts += f"; of {found.b}: {found.count_b:,}; together: {found.together:,}"
    yield f"{counts}."
    if found.sampled:
        yield f"A word commoner than {MAX_OCCURRENCES:,} is judged by a sample of that many."
    yield from map(format_citation, found.passages)
    for context in found.contexts:
        yield ""
        yield (
            f"Both are seen near {context.word} ({context.contribution:.1%} of what they share): "
            f"{found.a} {context.count_a:,}, {found.b} {context.count_b:,}."
        )
        yield from map(format_citation, context.passages_a[:1] + context.passages_b[:1])
