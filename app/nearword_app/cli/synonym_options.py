"""The flags that `synonyms` and the `solr` export share."""

from typing import Annotated, Any

from typer import Option

from nearword.queries.synonyms import MOST_SYNONYMS, THRESHOLD
from nearword_app.cli.word_arguments import list_option, optional_list

Most = Annotated[
    int | None, Option("-k", "--k", help=f"Synonyms for each word. Default {MOST_SYNONYMS}.")
]
Threshold = Annotated[
    float | None, Option(metavar="COSINE", help=f"A synonym's least score. Default {THRESHOLD}.")
]
Mutual = Annotated[bool, Option("--mutual", help="Each must be among the other's k nearest.")]
Allow = Annotated[str | None, list_option("Offer only these words as synonyms.")]
Deny = Annotated[str | None, list_option("Leave these words out of the synonyms.")]
MaxRank = Annotated[int | None, Option(metavar="N", help="Use only the N commonest words.")]
MinCount = Annotated[int | None, Option(metavar="N", help="Use only words seen this often.")]


def chosen(
    words: list[str] | None,
    k: int | None,
    threshold: float | None,
    mutual: bool,
    allow: str | None,
    deny: str | None,
    encoding: str,
) -> dict[str, Any]:
    """The library's arguments, for the flags that were given."""
    options = {"words": words, "k": k, "threshold": threshold, "mutual": mutual or None}
    lists = {"allow": optional_list(allow, encoding), "deny": optional_list(deny, encoding)}
    return {name: value for name, value in (options | lists).items() if value is not None}
