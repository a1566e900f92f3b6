"""A small corpus of speeches by two parties, in which only `bank` is used differently."""

import json

import numpy as np

from nearword_trainer import train

TOPICS = {
    "money": "loan cash debt credit she her",
    "river": "water shore mud reed he his",
    "sky": "rain snow fog wind cloud",
}
FILLERS = "the of and a to in".split()


def sentence(random, topic, word):
    words = list(random.choice(TOPICS[topic].split() * 2 + FILLERS, 12))
    return " ".join([*words[:6], word, *words[6:]]) + "."


def speeches(count=60, seed=0):
    """Twelve speakers take turns. Each keeps a party; `venue` and `year` vary within speakers."""
    random = np.random.default_rng(seed)
    for number in range(count):
        party = "DR"[number % 2]
        uses = [("river" if party == "R" else "money", "Bank"), ("sky", "storm")] * 3
        uses += [("money", "coin"), ("money", "wage"), ("river", "boat"), ("river", "fish")]
        uses += [("sky", f"immigr{'ant ation'.split()[number % 3 == 0]}"), ("sky", "New York")]
        uses += [("sky", "zeppelin")] * (number < 4)
        yield {
            "text": " ".join(sentence(random, *use) for use in uses),
            "party": party,
            "side": "left" if party == "D" else "right",
            "speaker": f"s{number % 12}",
            "venue": str(random.choice(["hall", "radio"])),
            "year": 1950 + number // 2,
            "date": f"3 May {1950 + number // 2}",
            "age": ["", "NA"][number] if number < 2 else int(random.integers(30, 80)),
            "score": number + 0.5,
            "id": 100 + number,
            "code": [100, 200, 328][number % 3],
            "length": 1000 + number * 37 % 59 * 30,
            "day": f"{1950 + number // 2}-05-03 12:00:00",
        }


def grouped_model(folder, rows=None, **options):
    rows = list(speeches()) if rows is None else rows
    folder.mkdir(exist_ok=True)
    (folder / "speeches.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
    metadata = [name for name in rows[0] if name != "text"]
    settings = {"algorithm": "ppmi", "dim": 6, "keep_text": True, "threads": 1} | options
    corpus, out = folder / "speeches.jsonl", folder / "speeches"
    return train(corpus, out, text_column="text", metadata=metadata, **settings)
