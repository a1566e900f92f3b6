"""`TextVectorizer`, a scikit-learn transformer. Importing this module imports scikit-learn."""

import os
from typing import Any, Self

import numpy as np

from nearword.model import Model, load
from nearword.questions.words.embeddings import Weighting
from nearword.runtime.arrays import Array, Floats
from nearword.runtime.environment import require
from nearword.runtime.errors import InvalidRequest

require("sklearn", "nearword.sklearn")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402

__all__ = ["TextVectorizer"]


class TextVectorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turns texts into vectors, as `Model.embed` does with `weighting`.

    `model` is a `Model`, or a directory, which `fit` opens, so fixing the version that later texts
    get. Nothing is learned from the texts or their labels, so nothing leaks between folds.
    """

    def __init__(
        self, model: Model | str | os.PathLike[str], *, weighting: Weighting = "sif"
    ) -> None:
        self.model = model
        self.weighting = weighting

    def fit(self, X: Any, y: Any = None) -> Self:
        self.model_ = self.model if isinstance(self.model, Model) else load(self.model)
        return self

    def set_params(self, **params: Any) -> Self:
        if "model" in params and hasattr(self, "model_"):
            del self.model_
        return super().set_params(**params)

    def transform(self, X: Any) -> Floats:
        """A row for each text of a list, a Series or a table of one column."""
        if len(getattr(X, "shape", ())) == 2:
            if X.shape[1] != 1:
                raise InvalidRequest(f"X has {X.shape[1]} columns. Give the one of texts.", "X")
            X = np.asarray(X, object)[:, 0]
        return self._fitted_model().embed(X, weighting=self.weighting).vectors

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        return np.array([f"dim{at}" for at in range(self._fitted_model().space.dim)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.requires_fit = False
        return tags

    def _fitted_model(self) -> Model:
        return self.model_ if hasattr(self, "model_") else self.fit(None).model_
