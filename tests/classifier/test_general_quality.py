"""The general classifier with its real encoder and weights, on sentences that it never saw."""

import numpy as np
import pytest

import nearword
from nearword.files.downloads import DownloadFailed
from nearword_trainer import train_classifier
from support.needs import lacking


@pytest.mark.slow
def test_people_agree_with_it_on_product_reviews(directory, data):
    try:
        train_classifier(directory)
    except DownloadFailed as error:
        lacking(error.message)
    lines = (data / "reviews" / "amazon.tsv").read_text("utf-8").splitlines()
    texts, labels = zip(*(line.rsplit("\t", 1) for line in lines[::3]), strict=True)
    found = nearword.load(directory).sentiment(texts).predictions
    wanted = [{"0": "negative", "1": "positive"}[label] for label in labels]
    right = np.array([p.sentiment for p in found]) == wanted
    sure = np.array([p.caution is None for p in found])
    assert right.mean() > 0.89 and sure.mean() > 0.5 and right[sure].mean() > 0.96
