"""A made-up corpus with a known answer: a word's neighbours are the words of its topic."""

import numpy as np

TOPICS = {
    "animals": "cat dog horse cow sheep goat mouse rabbit fox wolf deer bear".split(),
    "food": "bread cheese soup rice apple pear cake salt honey butter beans milk".split(),
    "music": "piano violin drum flute song choir melody rhythm opera guitar harp tune".split(),
    "weather": "rain snow wind storm cloud frost fog thunder hail mist breeze sleet".split(),
}
FILLERS = "the of and a to in is was".split()
# Settings under which this corpus trains in a moment.
QUICK = {"dim": 16, "min_count": 1}


def topic_documents(count=400, seed=0):
    """Pairs of a topic and a document of three lines."""
    random = np.random.default_rng(seed)
    for topic in random.choice(list(TOPICS), count):
        lines = random.choice(TOPICS[topic] * 2 + FILLERS, (3, 20))
        yield str(topic), "\n".join(" ".join(line) for line in lines)


def write_topic_corpus(path, count=400, seed=0):
    path.write_text("\n\n".join(text for _, text in topic_documents(count, seed)) + "\n")
    return path


def topic_purity(model):
    """The share of each topic word's five nearest neighbours that share its topic."""
    hits = [
        neighbor.word in words
        for words in TOPICS.values()
        for word in words
        for neighbor in model.neighbors(word, 5).neighbors
    ]
    return np.mean(hits)
