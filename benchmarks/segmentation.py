"""Score each tokenizer's word boundaries against a treebank's, by F1.

The first figure is over words. The second also counts each punctuation mark as a token, as
segmenters are usually scored, although training drops them.

python benchmarks/segmentation.py zh_gsdsimp-ud-dev.conllu.xz
"""

import sys

import conllu

from nearword.files import find_source
from nearword.text.tokenizer import Tokenizer


def spans(tokens, text):
    """Where each token stands in the text."""
    found, end = set(), 0
    for token in tokens:
        start = text.index(token, end)
        end = start + len(token)
        found.add((start, end))
    return found


def f1(pairs):
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def main(path):
    with find_source(path).open_text() as file:
        sentences = list(conllu.parse_incr(file))
    for kind in ("words", "unicode", "standard"):
        tokenizer, words, tokens = Tokenizer(kind, keep_case=True), [], []
        for sentence in sentences:
            text = tokenizer.fold(sentence.metadata["text"])
            forms = [tokenizer.fold(w["form"]) for w in sentence if isinstance(w["id"], int)]
            gold, found = spans(forms, text), spans(tokenizer.tokenize(text), text)
            covered = {at for span in found for at in range(*span)}
            marks = {(at, at + 1) for at, c in enumerate(text) if at not in covered and c.strip()}
            words.append(({(a, b) for a, b in gold if any(map(str.isalnum, text[a:b]))}, found))
            tokens.append((gold, found | marks))
        print(f"{kind}\t{f1(words):.3f}\t{f1(tokens):.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
