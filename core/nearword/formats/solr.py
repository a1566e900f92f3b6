"""The synonym format of Solr, Elasticsearch and OpenSearch."""

import re
from collections.abc import Iterator

from nearword.formats.writers import breaks_line, check_words
from nearword.queries.synonyms import Synonyms
from nearword.vectors.phrases import Phrases

SPECIAL = re.compile(r"[\\,]|=(?=>)|^#")


def solr_rules(synonyms: Synonyms, phrases: Phrases) -> Iterator[str]:
    """`a => a, b` expands a, where `a => b` would replace it."""
    for result in synonyms.results:
        if result.synonyms:
            words = [result.word, *(found.word for found in result.synonyms)]
            check_words(words, _unfit, "A synonym file", "Add it to --deny.")
            escaped = [SPECIAL.sub(r"\\\g<0>", phrases.spaced(word)) for word in words]
            yield f"{escaped[0]} => {', '.join(escaped)}"


def _unfit(word: str) -> bool:
    return breaks_line(word) or not word.strip()
