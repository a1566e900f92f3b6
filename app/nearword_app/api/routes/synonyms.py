from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import ConfigDict, Field

from nearword.queries.synonyms import MOST_SYNONYMS, THRESHOLD, Synonyms
from nearword.queries.synonyms import synonyms as find_synonyms
from nearword.runtime.errors import check_limit
from nearword_app.api.calls import heavy, served
from nearword_app.api.fields import MOST_WORDS, Body, Word, Words
from nearword_app.api.routes.neighbors import MaxRank, MinCount

LARGEST_K = 100

router = APIRouter(tags=["Words"])

WordFilter = Annotated[list[Word], Field(max_length=MOST_WORDS)]


class SynonymsRequest(Body):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"words": ["film", "awful"], "threshold": 0.6, "deny": ["great"]}]
        }
    )

    words: Words | None = None
    """Default: every word that passes the filters, if those are few enough."""
    k: Annotated[int, Field(ge=1, le=LARGEST_K)] = MOST_SYNONYMS
    """The most synonyms for a word."""
    threshold: Annotated[float, Field(ge=-1, le=1)] = THRESHOLD
    """A synonym's least cosine."""
    mutual: bool = False
    """Keep a pair only if each is among the other's `k` nearest."""
    allow: WordFilter | None = None
    """Offer only these words as synonyms."""
    deny: WordFilter | None = None
    """Leave these words out, on either side."""
    max_rank: MaxRank = None
    min_count: MinCount = None


@router.post("/v1/synonyms")
async def synonyms(request: Request, body: SynonymsRequest) -> Synonyms:
    """Candidate synonyms for a search engine. Antonyms are neighbours too: review the result."""
    model = served(request, body.model)
    every = min(len(body.allow or model), body.max_rank or len(model))
    searches = (len(body.words) if body.words else every) * (body.k if body.mutual else 1)
    check_limit("words", searches, MOST_WORDS, "words to search (times k, with mutual)")
    return await heavy(request, find_synonyms, model, **body.model_dump(exclude={"model"}))
