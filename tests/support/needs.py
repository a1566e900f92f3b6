"""What a machine may lack."""

import os

import pytest


def lacking(reason):
    """Skip the test, or fail it in CI, where nothing should be missing."""
    (pytest.fail if os.environ.get("NEARWORD_TEST_STRICT") else pytest.skip)(reason)
