"""Commands about words: neighbours, search, analogies, similarity, synonyms and corpus evidence."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from nearword import InvalidRequest, Model
from nearword.questions.passages import Passage
from nearword.questions.words.analogy import Analogy
from nearword.questions.words.evidence import MAX_OCCURRENCES, Evidence
from nearword.questions.words.neighbors import Neighbors
from nearword.questions.words.similarity import GroupedSimilarity
from nearword.runtime.operation import parameters_of
from nearword.runtime.tabular import Columns, columns_of
from nearword_app.cli.by_group import group_remarks, refuse_figure_without_groups
from nearword_app.cli.command import Call, command
from nearword_app.cli.inputs import Encoding, word_list
from nearword_app.cli.output import (
    bracket_matches,
    format_citation,
    print_lines,
    table_of,
)
from nearword_app.cli.terminal import log


@command(Model.neighbors_of_each)
def neighbors(call: Call) -> None:
    """List the words closest to a word, or to each of several."""
    if len(call.arguments.get("words", ())) == 1 and call.typed["words_file"] is None:
        (word,) = call.arguments.pop("words")
        results = [result := call.run(Model.neighbors, word=word)]
    else:
        results = (result := call.run()).results
    call.show(result)
    _warn_of_slips(results)


@command(Model.search, positional=["model"], without=["query"])
def search(
    call: Call,
    query: Annotated[
        list[str] | None,
        Argument(metavar="QUERY", help=parameters_of(Model.search)["query"].description),
    ] = None,
) -> None:
    result = call.run(query=query or ())
    terms = "  ".join(f"{term.sign} {term.text} ({term.read_as})" for term in result.terms)
    call.show(result, ["", f"Read as: {terms}"])


@command(Model.analogy)
def analogy(call: Call) -> None:
    result = call.run()
    call.show(result, _control_remarks(result, *(call.arguments[name] for name in "abc")))


@command(
    Model.similarity,
    Model.similarity_of_each,
    positional=["model", "a", "b"],
    optional=["a", "b", "pairs"],
    figure=True,
)
def similarity(call: Call) -> None:
    given = call.arguments.keys()
    refuse_figure_without_groups(call)
    if "pairs" in given:
        for name in sorted(given - parameters_of(Model.similarity_of_each).keys()):
            raise InvalidRequest(f"{name} goes with two words, not with `pairs`.", name)
        call.show(call.run(Model.similarity_of_each))
    elif "b" not in given:
        raise InvalidRequest("Give two words, or else `pairs`.")
    elif isinstance(result := call.run(), GroupedSimilarity):
        call.show(result, group_remarks(result))
    else:
        call.show(result, table=_asked(call) | columns_of(result))


@command(Model.set_similarity, without=["a", "b"])
def set_similarity(
    call: Call,
    a: Annotated[str, Argument(help="A file of words, or words separated by commas.")],
    b: Annotated[str, Argument(help="A second set.")],
    texts: Annotated[bool, Option("--texts", help="Read A and B as texts instead.")] = False,
    encoding: Encoding = None,
) -> None:
    first, second = (side if texts else word_list(side, call.encoding) for side in (a, b))
    result = call.run(a=first, b=second)
    call.show(result, table=_asked(call) | columns_of(result))


@command(Model.odd_one_out)
def odd_one_out(call: Call) -> None:
    result = call.run()
    call.show(result, ["", f"The odd one out is {result.word}."])


@command(Model.synonyms, positional=["model", "words"])
def synonyms(call: Call) -> None:
    result = call.run()
    header = ["word", "synonym", "score", "kind", "safe"]
    call.show(result, table=dict(zip(header, columns_of(result).values(), strict=True)))


@command(Model.contexts)
def contexts(call: Call) -> None:
    call.show(call.run())


@command(Model.explain)
def explain(call: Call) -> None:
    call.show(call.run())


@command(Model.evidence, positional=["model", "a", "b"])
def evidence(call: Call) -> None:
    found = call.run()
    if call.format == "text":
        print_lines(_evidence_report(found))
        return
    quoted = list(_evidence_rows(found))
    metadata = list(next((passage.metadata for _, _, passage in quoted), {}))
    header = ["context", "contribution", "passage", "document"]
    header += [f"metadata_{name}" if name in header else name for name in metadata]
    rows = (
        [context, share, bracket_matches(passage), passage.document, *passage.metadata.values()]
        for context, share, passage in quoted
    )
    call.show(found, table=table_of(header, rows))


def _asked(call: Call) -> Columns:
    return {name: [call.typed[name]] for name in "ab"}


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
    yield result.verdict or ""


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
