"""The data of a `KeyedVectors`: keys, vectors and attributes, to look up and to change."""

import logging
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike

from nearword.compat.arguments import warn_without_effect
from nearword.formats.gensim import set_keys
from nearword.runtime.arrays import Array, Floats
from nearword.vectors.space import lengths, normalised
from nearword.vectors.subwords import Subwords

Key = str | int | np.integer[Any]
KEY_TYPES = (str, int, np.integer)


class VectorLookup:
    """Vectors by key. An integer that is not a key stands for that row.

    Unlike a `Model`, it is held in plain attributes, which gensim's users read and assign.
    With fastText's n-grams, in `subwords`, any string has a vector.
    """

    subwords: Subwords | None = None

    def __init__(
        self,
        vector_size: int,
        count: int = 0,
        dtype: DTypeLike = np.float32,
        mapfile_path: str | None = None,
    ) -> None:
        warn_without_effect(mapfile_path=mapfile_path is not None)
        self.vector_size = vector_size
        # With `count`, the rows wait for `add_vector` to give them keys.
        self.index_to_key: list[Any] = [None] * count
        self.key_to_index: dict[Any, int] = {}
        self.next_index = 0
        self.vectors: Array = np.zeros((count, vector_size), dtype)
        self.vectors_lockf: Floats = np.ones(1, np.float32)
        self.norms: Floats | None = None
        self.expandos: dict[str, Array] = {}
        self.lifecycle_events: list[dict[str, Any]] = []

    def __repr__(self) -> str:
        return f"{type(self).__name__}<vector_size={self.vector_size}, {len(self)} keys>"

    def __len__(self) -> int:
        return len(self.index_to_key)

    def __contains__(self, key: object) -> bool:
        return self.has_index_for(key) or (self.subwords is not None and isinstance(key, str))

    def __getitem__(self, key_or_keys: Key | Iterable[Key]) -> Array:
        if isinstance(key_or_keys, KEY_TYPES):
            return self.get_vector(key_or_keys)
        return np.vstack(list(map(self.get_vector, key_or_keys)))

    def __setitem__(self, keys: Key | Sequence[Key], weights: Any) -> None:
        self.add_vectors(keys, weights, replace=True)

    def has_index_for(self, key: object) -> bool:
        """Whether `key` has a row."""
        return self.get_index(key, -1) >= 0

    def get_index(self, key: object, default: int | None = None) -> int:
        """The row of `key`, or else `default`, or else a `KeyError`."""
        if (row := self.key_to_index.get(key)) is not None:
            return row
        if isinstance(key, int | np.integer) and 0 <= key < len(self):
            return int(key)
        if default is None:
            raise KeyError(f"Key '{key}' not present")
        return default

    def get_vector(self, key: Key, norm: bool = False) -> Array:
        """A key's vector, read-only. With `norm` it has length 1."""
        if self.subwords and isinstance(key, str) and key not in self.key_to_index:
            vector = self.subwords.compose([key])[0]
        else:
            vector = self.vectors[self.get_index(key)]
        vector = normalised(vector) if norm else vector
        vector.setflags(write=False)
        return vector

    word_vec = get_vector

    def get_normed_vectors(self) -> Floats:
        """A copy of all the vectors, each of length 1."""
        return normalised(self.vectors)

    def get_mean_vector(
        self,
        keys: Sequence[Key | Array] | Array,
        weights: Sequence[float] | Array | None = None,
        pre_normalize: bool = True,
        post_normalize: bool = False,
        ignore_missing: bool = True,
    ) -> Floats:
        """The weighted mean of keys' vectors, and of any vectors given in their place.

        `pre_normalize` scales each key's vector to length 1, and `post_normalize` the mean. Without
        `ignore_missing`, an unknown key is a `KeyError`.
        """
        if not len(keys):
            raise ValueError("cannot compute mean with no input")
        if weights is not None and len(weights) != len(keys):
            raise ValueError("keys and weights array must have same number of elements")
        mean, total = np.zeros(self.vector_size, self.vectors.dtype), 0.0
        for key, weight in zip(keys, [1] * len(keys) if weights is None else weights, strict=True):
            if isinstance(key, np.ndarray):
                mean += float(weight) * key
            elif key in self:
                mean += float(weight) * self.get_vector(key, norm=pre_normalize)
            elif ignore_missing:
                continue
            else:
                raise KeyError(f"Key '{key}' not present in vocabulary")
            total += abs(float(weight))
        mean /= total or 1
        return normalised(mean) if post_normalize else mean

    def fill_norms(self, force: bool = False) -> None:
        """Compute `norms` if they are missing. Give `force` after changing `vectors` yourself."""
        if force or self.norms is None or len(self.norms) != len(self.vectors):
            self.norms = lengths(self.vectors)

    def unit_normalize_all(self) -> None:
        """Scale every vector to length 1, for good."""
        self.vectors = self.get_normed_vectors().astype(self.vectors.dtype, copy=False)
        self.fill_norms(force=True)

    def init_sims(self, replace: bool = False) -> None:
        """The same as `fill_norms` and, with `replace`, as `unit_normalize_all`."""
        if replace:
            self.unit_normalize_all()
        self.fill_norms()

    def get_vecattr(self, key: Key, attr: str) -> Any:
        """The value of a key's attribute `attr`, such as "count"."""
        return self.expandos[attr][self.get_index(key)]

    def set_vecattr(self, key: Key, attr: str, val: Any) -> None:
        """Set a key's attribute `attr` to `val`."""
        row = self.get_index(key)
        self.allocate_vecattrs([attr], [type(val)])
        self.expandos[attr][row] = val

    def allocate_vecattrs(
        self, attrs: Iterable[str] | None = None, types: Iterable[Any] | None = None
    ) -> None:
        """Give the `attrs` of these `types`, or all, a value for each key. New values are zero."""
        wanted = zip(attrs, types or (), strict=True) if attrs is not None else None
        for name, kind in wanted or [(name, old.dtype) for name, old in self.expandos.items()]:
            dtype = np.dtype(object if np.dtype(kind).kind in "US" else kind)
            old = self.expandos.get(name, np.zeros(0, dtype))
            if not np.can_cast(dtype, old.dtype, "same_kind"):
                raise TypeError(f"The attribute {name} holds {old.dtype}, and cannot take {kind}.")
            if len(old) != len(self):
                old = np.concatenate([old, np.zeros(len(self), old.dtype)])[: len(self)].copy()
            self.expandos[name] = old

    def add_vector(self, key: Key, vector: Any) -> int:
        """Add a key's vector, in a row that `count` reserved if any is left, and return its row."""
        row = self.next_index
        if row >= len(self) or self.index_to_key[row] is not None:
            warnings.warn("Each add_vector copies every vector. Use add_vectors.", stacklevel=2)
            self.add_vectors([key], [vector])
            return self.get_index(key)
        self.vectors[row], self.norms = vector, None
        self.index_to_key[row], self.key_to_index[key] = key, row
        self.next_index += 1
        return row

    def add_vectors(
        self,
        keys: Key | Iterable[Key],
        weights: Any,
        extras: Mapping[str, Array] | None = None,
        replace: bool = False,
    ) -> None:
        """Add the rows of `weights` as the vectors of `keys`, and attributes from `extras`.

        A known key changes only with `replace`.
        """
        single = isinstance(keys, KEY_TYPES)
        listed = [keys] if isinstance(keys, KEY_TYPES) else list(keys)
        given = np.asarray(weights, self.vectors.dtype)
        given = given.reshape(1, -1) if single else given
        if listed and given.shape != (len(listed), self.vector_size):
            raise ValueError(
                f"weights has the shape {given.shape}; give {len(listed)} vectors of "
                f"{self.vector_size} values."
            )
        places: dict[Key, int] = {}
        for place, key in enumerate(listed):
            if replace or not (key in places or key in self.key_to_index):
                places[key] = place
        if new := [key for key in places if key not in self.key_to_index]:
            self.key_to_index.update(zip(new, range(len(self), len(self) + len(new)), strict=True))
            self.index_to_key += new
            room = np.empty((len(new), self.vector_size), self.vectors.dtype)
            self.vectors = np.concatenate([self.vectors, room])
            self.allocate_vecattrs()
        rows, taken = [self.key_to_index[key] for key in places], list(places.values())
        if rows:
            self.vectors[rows], self.norms = given[taken], None
        for name, values in (extras or {}).items():
            self.allocate_vecattrs([name], [np.asarray(values).dtype])
            self.expandos[name][rows] = np.asarray(values)[taken]

    def resize_vectors(self, seed: int = 0) -> None:
        """Give each key that lacks a vector a small one, drawn from `seed`, to train from."""
        kept = self.vectors[: len(self)]
        shape = len(self) - len(kept), self.vector_size
        drawn = np.random.default_rng([seed, len(kept)]).random(shape, np.float32)
        self.vectors = np.concatenate([kept, (2 * drawn - 1) / self.vector_size], dtype=kept.dtype)
        self.norms = None
        self.allocate_vecattrs()

    def sort_by_descending_frequency(self) -> None:
        """Put the keys with the highest `count` first. Among equals, the last comes first."""
        if len(self):
            self.allocate_vecattrs()
            reorder(self, np.argsort(self.expandos["count"], kind="stable")[::-1])

    def vectors_for_all(
        self, keys: Iterable[Key], allow_inference: bool = True, copy_vecattrs: bool = False
    ) -> Self:
        """A new object with only these keys, less the unknown ones.

        With `allow_inference` a row's number passes for a key. `copy_vecattrs` keeps attributes.
        """
        known = self if allow_inference else self.key_to_index
        chosen = [key for key in dict.fromkeys(keys) if key in known]
        subset = type(self)(self.vector_size, dtype=self.vectors.dtype)
        vectors = list(map(self.get_vector, chosen))
        subset.add_vectors(chosen, vectors, {"count": np.arange(len(chosen), 0, -1)})
        if copy_vecattrs:
            rows = list(map(self.get_index, chosen))
            subset.expandos |= {name: values[rows] for name, values in self.expandos.items()}
        return subset

    def add_lifecycle_event(
        self, event_name: str, log_level: int = logging.INFO, **event: Any
    ) -> None:
        """Log the `event` at `log_level`, and keep it in `lifecycle_events`, which is not saved."""
        self.lifecycle_events.append({**event, "event": event_name})
        logging.getLogger("nearword").log(log_level or logging.NOTSET, f"{event_name}: {event}")


def lock_factors(vectors: VectorLookup) -> Floats:
    """`vectors_lockf` with a value for each key. One value stands for all; new keys get 1."""
    given = np.asarray(vectors.vectors_lockf, np.float32)[: len(vectors)]
    filler = given[0] if len(given) == 1 else 1
    return np.pad(given, (0, len(vectors) - len(given)), constant_values=filler)


def reorder(vectors: VectorLookup, rows: Array) -> None:
    """Put the keys, with their vectors and attributes, in the order of these rows."""
    set_keys(vectors, [vectors.index_to_key[row] for row in rows.tolist()])
    vectors.expandos = {name: values[rows] for name, values in vectors.expandos.items()}
    if len(vectors.vectors):
        vectors.vectors, vectors.norms = vectors.vectors[rows], None
