import pytest

from nearword import InvalidRequest, MissingPart, UnknownWord
from support.models import random_model
from support.topics import TOPICS


def test_planted_senses_come_with_their_shares_words_and_examples(bert, banks):
    found = bert.senses(banks, "BANK", examples=4)
    assert (found.word, found.occurrences, found.sampled) == ("bank", 60, 60)
    assert [(sense.size, sense.share) for sense in found.senses] == [(45, 0.75), (15, 0.25)]
    for sense, cue, topic in zip(
        found.senses, ["river", "account"], ["animals", "food"], strict=True
    ):
        assert cue in sense.words
        assert set(sense.words) <= {cue, *TOPICS[topic]}
        assert len({passage.document for passage in sense.examples}) == 4
        for passage in sense.examples:
            (match,) = passage.matches
            assert cue in passage.text
            assert passage.text[match.start : match.end].lower() == "bank"
    interval = found.senses[0].interval
    assert (interval.low, interval.high) == pytest.approx((0.6277, 0.8422), abs=1e-4)
    assert (interval.level, interval.n) == (0.95, 60)


def test_the_sample_and_the_number_of_senses_can_be_chosen(bert, banks):
    found = bert.senses(banks, "bank", senses=3, uses=20, examples=0)
    assert (found.occurrences, found.sampled, len(found.senses)) == (60, 20, 3)
    assert sum(sense.size for sense in found.senses) == 20
    assert found == bert.senses(banks, "bank", senses=3, uses=20, examples=0)


def test_a_word_used_once_has_one_sense(bert, banks):
    found = bert.senses(banks, "once")
    assert (found.separation, [sense.size for sense in found.senses]) == (None, [1])
    with pytest.raises(InvalidRequest, match="too few for 2 senses"):
        bert.senses(banks, "once", senses=2)


def test_it_needs_the_text_and_the_word(bert, banks, tmp_path):
    with pytest.raises(MissingPart, match="`keep_text=True`"):
        bert.senses(random_model(tmp_path / "bare"), "w1")
    with pytest.raises(UnknownWord, match="Did you mean 'bank'"):
        bert.senses(banks, "bankk")
