"""A simulated shop's model, updated each night, beside one trained on all its baskets at once.

Each item has a hidden category. A score is the share of an item's ten neighbours that are of its
category, averaged over the items that were bought at least five times. One with no vector scores 0.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np

import nearword
from benchmarks.report import print_markdown
from nearword_trainer import train

ITEMS, CATEGORIES, NEW_EACH_NIGHT = 1000, 40, 10
# From the middle night on, this share of the new items is of a category that the shop never had.
NOVEL_SHARE = 0.15
NEIGHBORS, MIN_COUNT, WINDOW = 10, 5, 20

Baskets = list[list[str]]


def shop(
    first: int, nightly: int, nights: int, noise: float, seed: int, substitutes: bool
) -> Iterator[Baskets]:
    """The `first` baskets, and then each night's. An item is named "category-number".

    A basket draws on two categories, and the share `noise` of its items on the whole shop. With
    `substitutes` it has one item from each of a run of categories instead, like a recipe.
    """
    random = np.random.default_rng(seed)
    items = ITEMS + nights * NEW_EACH_NIGHT
    categories = random.integers(CATEGORIES, size=items)
    late = np.arange(items) >= (ITEMS + items) // 2
    categories[late & (random.random(items) < 2 * NOVEL_SHARE)] = CATEGORIES
    popularity = random.lognormal(0, 1.2, items)
    for night in range(nights + 1):
        on_sale = ITEMS + night * NEW_EACH_NIGHT
        # The items stand side by side by category, each as wide as it is popular.
        order = np.argsort(categories[:on_sale], kind="stable")
        ends = popularity[order].cumsum()
        edges = np.append(0, np.bincount(categories[order], popularity[order]).cumsum())
        baskets = []
        for size in 2 + random.poisson(4, nightly if night else first):
            wanted = random.choice(edges.searchsorted(random.uniform(0, ends[-1], 2)), size)
            if substitutes:
                wanted = 1 + (wanted[0] + np.arange(size) - size // 2) % (len(edges) - 1)
            places = random.uniform(edges[wanted - 1], edges[wanted])
            places = np.where(
                random.random(size) < noise, random.uniform(0, ends[-1], size), places
            )
            bought = dict.fromkeys(order[ends[:-1].searchsorted(places)])
            baskets.append([f"{categories[item]}-{item}" for item in bought])
        yield baskets


def scores(model: nearword.Model, baskets: Baskets) -> list[float]:
    """Percentages for the first items, the new ones, and those of the new category."""
    words, units = model.words(), model.space.unit(slice(None))
    categories = np.array([word.split("-")[0] for word in words])
    nearest = np.argsort(-units @ units.T)[:, 1 : NEIGHBORS + 1]
    shares = dict(zip(words, (categories[nearest] == categories[:, None]).mean(1), strict=True))
    items = [item for item, count in Counter(chain(*baskets)).items() if count >= MIN_COUNT]
    new = [item for item in items if int(item.split("-")[1]) >= ITEMS]
    groups = set(items) - set(new), new, [item for item in new if item.startswith(f"{CATEGORIES}-")]
    return [100 * float(np.mean([shares.get(item, 0) for item in group])) for group in groups]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=20_000, help="baskets before the first night")
    parser.add_argument("--nightly", type=int, default=2000, help="baskets each night")
    parser.add_argument("--nights", type=int, default=30)
    parser.add_argument("--noise", type=float, default=0.3, help="the share of unrelated items")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--substitutes", action="store_true", help="a basket is like a recipe")
    first, *nights = shop(**vars(parser.parse_args()))
    everything = list(chain(first, *nights))
    with tempfile.TemporaryDirectory() as folder:
        models = {"Never updated": train(first, window=WINDOW, threads=1, replicates=0)}
        models["Never updated"].save(folder)
        for night in nights:
            models["Updated nightly"] = train(night, folder, init=folder, overwrite=True, threads=1)
        models["Trained on everything"] = train(everything, window=WINDOW, threads=1, replicates=0)
        rows = [
            [name, *(f"{score:.1f}" for score in scores(model, everything))]
            for name, model in models.items()
        ]
    print_markdown(["Model", "First items", "New items", "Of a new category"], rows)


if __name__ == "__main__":
    main()
