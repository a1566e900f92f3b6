"""Commands about words: neighbours, search, analogies, similarity, synonyms and corpus evidence."""

import re
from collections.abc import Iterator
from operator import attrgetter
from typing import Annotated, Any

from typer import Argument, Option

import nearword
from nearword.questions.groups.design import DOCUMENT
from nearword.questions.groups.measures import GroupedSimilarity
from nearword.questions.passages import Passage
from nearword.questions.words.analogy import Analogy
from nearword.questions.words.evidence import MAX_OCCURRENCES, Evidence
from nearword.questions.words.neighbors import Neighbors
from nearword_app.cli.by_group import By, Cluster, Period, Vectors, group_figure_saver, show_groups
from nearword_app.cli.inputs import (
    given_words,
    optional_list,
    pair_list,
    synonym_arguments,
    word_list,
)
from nearword_app.cli.options import (
    Allow,
    AsCsv,
    AsJson,
    Count,
    Deny,
    Encoding,
    FigurePath,
    MaxRank,
    MinCount,
    ModelDirectory,
    Mutual,
    Overwrite,
    SynonymCount,
    Threshold,
    Word,
    Words,
    WordsFile,
    list_option,
    pairs_option,
)
from nearword_app.cli.output import (
    INTERVAL_COLUMNS,
    Cell,
    bracket_matches,
    format_citation,
    interval_cells,
    old_show,
    print_lines,
)
from nearword_app.cli.terminal import log, shown_progress

# A sign counts only where it stands alone, so `c++` and `sci-fi` are words.
SIGN = re.compile(r"(?<!\S)([+-])(?!\S)")

Exact = Annotated[
    bool, Option("--exact", help="Compare with every word instead of using the index.")
]
Among = Annotated[str | None, list_option("List only these words.")]


def neighbors(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    k: Count = 10,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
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
    filters = _filters(exact, max_rank, min_count, among, encoding)
    header = ["word", "score", "count", *(["stability", "n"] if stability else [])]
    cells = attrgetter(*header)
    if len(asked) == 1 and words_file is None:
        one = model.neighbors(asked[0], k, stability=stability, **filters)
        old_show(one, header, map(cells, one.neighbors), as_json=as_json, as_csv=as_csv)
        _warn_of_slips([one])
    else:
        many = model.neighbors_of_each(asked, k, stability=stability, **filters)
        table = [(one.word, *cells(found)) for one in many.results for found in one.neighbors]
        old_show(many, ["query", *header], table, as_json=as_json, as_csv=as_csv)
        _warn_of_slips(many.results)


def search(
    directory: ModelDirectory,
    query: Annotated[
        list[str] | None,
        Argument(metavar="[QUERY]...", help="Words, texts in quotes, or paris - france + italy."),
    ] = None,
    positive: Annotated[list[str] | None, list_option("Add these words or texts.")] = None,
    negative: Annotated[list[str] | None, list_option("Subtract these.")] = None,
    k: Count = 10,
    exact: Exact = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the words closest to a phrase, a text, or a sum such as paris - france + italy."""
    items = _signed_items(query or [])
    for sign, lists in (("+", positive), ("-", negative)):
        items[sign] += [item for value in lists or [] for item in word_list(value, encoding)]
    filters = _filters(exact, max_rank, min_count, among, encoding)
    result = nearword.load(directory).search(items["+"], items["-"], k, **filters)
    header = ["word", "score", "count"]
    old_show(
        result, header, map(attrgetter(*header), result.neighbors), as_json=as_json, as_csv=as_csv
    )


def analogy(
    directory: ModelDirectory,
    a: Annotated[str, Argument(help="Such as man.")],
    b: Annotated[str, Argument(help="Such as king.")],
    c: Annotated[str, Argument(help="Such as woman.")],
    k: Count = 10,
    method: Annotated[str, Option(help="add (3CosAdd) or mul (3CosMul).")] = "add",
    controls: Annotated[bool, Option(help="Show baselines, such as the word nearest to C.")] = True,
    exact: Annotated[bool, Option("--exact", help="Changes nothing: an analogy is exact.")] = False,
    max_rank: MaxRank = None,
    min_count: MinCount = None,
    among: Among = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Solve an analogy: A is to B as C is to what?"""
    filters = _filters(exact, max_rank, min_count, among, encoding)
    model = nearword.load(directory)
    result = model.analogy(a, b, c, k, method=method, controls=controls, **filters)
    rows = [(answer.word, answer.score) for answer in result.answers]
    remarks = _control_remarks(result, a, b, c)
    old_show(result, ["word", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def similarity(
    directory: ModelDirectory,
    a: Annotated[str | None, Argument(help="A word.")] = None,
    b: Annotated[str | None, Argument(help="A second word.")] = None,
    pairs: Annotated[str | None, pairs_option("Score these pairs instead.")] = None,
    by: By = None,
    period: Period = None,
    cluster: Cluster = DOCUMENT,
    vectors: Vectors = None,
    out: FigurePath = None,
    overwrite: Overwrite = False,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give the cosine of two words, and its 95% interval if the model has replicates."""
    model, save_figure = nearword.load(directory), group_figure_saver(out, by, overwrite=overwrite)
    if pairs is not None and (by or period or vectors):
        raise nearword.InvalidRequest("--by and its options take two words, not --pairs.", "by")
    if a is not None and b is not None and pairs is None:
        result = model.similarity(a, b, by=by, period=period, cluster=cluster, vectors=vectors)
        if isinstance(result, GroupedSimilarity):
            show_groups(result, [], as_json=as_json, as_csv=as_csv)
            save_figure(result)
            return
        row = (a, b, result.score, *interval_cells(result.interval))
        old_show(
            result, ["a", "b", "score", *INTERVAL_COLUMNS], [row], as_json=as_json, as_csv=as_csv
        )
    elif a is None and pairs is not None:
        many = model.similarity_of_each(pair_list(pairs, encoding))
        rows = [(*pair, score) for pair, score in zip(many.pairs, many.scores, strict=True)]
        old_show(many, ["a", "b", "score"], rows, as_json=as_json, as_csv=as_csv)
    else:
        raise nearword.InvalidRequest("Give two words, or else --pairs.")


def set_similarity(
    directory: ModelDirectory,
    a: Annotated[str, Argument(help="A file of words, or words separated by commas.")],
    b: Annotated[str, Argument(help="A second set.")],
    texts: Annotated[bool, Option("--texts", help="Read A and B as texts instead.")] = False,
    weighting: Annotated[
        str, Option(help="In a text, sif weighs common words less, and uniform all alike.")
    ] = "sif",
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give the cosine of two sets of words, or of two texts."""
    first, second = (side if texts else word_list(side, encoding) for side in (a, b))
    result = nearword.load(directory).set_similarity(first, second, weighting=weighting)
    old_show(result, ["a", "b", "score"], [(a, b, result.score)], as_json=as_json, as_csv=as_csv)


def odd_one_out(
    directory: ModelDirectory,
    words: Words = None,
    words_file: WordsFile = None,
    encoding: Encoding = "utf-8",
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Rank words by their cosine with the mean of them all, the odd one first."""
    result = nearword.load(directory).odd_one_out(given_words(words, words_file, encoding))
    rows = [(scored.word, scored.score) for scored in result.scores]
    remarks = ["", f"The odd one out is {result.word}."]
    old_show(result, ["word", "score"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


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
    old_show(result, ["word", "synonym", "score"], rows, as_json=as_json, as_csv=as_csv)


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
    old_show(result, ["context", "probability"], rows, as_json=as_json, as_csv=as_csv)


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
    old_show(result, ["context", "side", "weight"], rows, as_json=as_json, as_csv=as_csv)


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
        old_show(found, header, table, as_json=as_json, as_csv=as_csv)
    else:
        print_lines(_evidence_report(found))


def _filters(
    exact: bool, max_rank: int | None, min_count: int | None, among: str | None, encoding: str
) -> dict[str, Any]:
    listed = optional_list(among, encoding)
    return {"exact": exact, "max_rank": max_rank, "min_count": min_count, "among": listed}


def _signed_items(query: list[str]) -> dict[str, list[str]]:
    """The items of an expression, by sign. A sign applies to the one item after it."""
    items: dict[str, list[str]] = {"+": [], "-": []}
    sign = "+"
    for piece in (piece.strip() for argument in query for piece in SIGN.split(argument)):
        if piece in items:
            sign = piece
        elif piece:
            items[sign].append(piece)
            sign = "+"
    return items


def _warn_of_slips(results: list[Neighbors]) -> None:
    for result in results:
        if result.suggestions:
            log.warning(
                "%r has a count of only %s, so its neighbours mean little. Did you mean %r?",
                result.word,
                result.count,
                result.suggestions[0],
            )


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
