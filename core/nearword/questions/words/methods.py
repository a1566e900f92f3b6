"""A paragraph for a paper's methods section, written from a model's manifest."""

from collections.abc import Iterator
from typing import Any

from nearword.store.manifest import Manifest
from nearword.text.tokenizer import VERBATIM

# By the citation that the paragraph uses. docs/bibliography.md lists these too.
REFERENCES = {
    "Antoniak and Mimno 2018": "Antoniak, M. and Mimno, D. (2018). Evaluating the stability of "
    "embedding-based word similarities. TACL 6, 107-119.",
    "Bojanowski et al. 2017": "Bojanowski, P., Grave, E., Joulin, A. and Mikolov, T. (2017). "
    "Enriching word vectors with subword information. TACL 5, 135-146.",
    "Bolukbasi et al. 2016": "Bolukbasi, T., Chang, K.-W., Zou, J., Saligrama, V. and Kalai, A. "
    "(2016). Man is to computer programmer as woman is to homemaker? Debiasing word embeddings. "
    "NeurIPS 29, 4349-4357.",
    "Deerwester et al. 1990": "Deerwester, S., Dumais, S., Furnas, G., Landauer, T. and Harshman, "
    "R. (1990). Indexing by latent semantic analysis. JASIS 41(6), 391-407.",
    "Levy et al. 2015": "Levy, O., Goldberg, Y. and Dagan, I. (2015). Improving distributional "
    "similarity with lessons learned from word embeddings. TACL 3, 211-225.",
    "Lund and Burgess 1996": "Lund, K. and Burgess, C. (1996). Producing high-dimensional semantic "
    "spaces from lexical co-occurrence. Behavior Research Methods, Instruments, & Computers 28(2), "
    "203-208.",
    "Mikolov et al. 2013a": "Mikolov, T., Chen, K., Corrado, G. and Dean, J. (2013a). Efficient "
    "estimation of word representations in vector space. arXiv:1301.3781.",
    "Mikolov et al. 2013b": "Mikolov, T., Sutskever, I., Chen, K., Corrado, G. and Dean, J. "
    "(2013b). Distributed representations of words and phrases and their compositionality. "
    "NeurIPS 26, 3111-3119.",
    "Mu and Viswanath 2018": "Mu, J. and Viswanath, P. (2018). All-but-the-top: Simple and "
    "effective postprocessing for word representations. ICLR.",
    "Pennington et al. 2014": "Pennington, J., Socher, R. and Manning, C. (2014). GloVe: Global "
    "vectors for word representation. EMNLP, 1532-1543.",
    "Smyth 2004": "Smyth, G. (2004). Linear models and empirical Bayes methods for assessing "
    "differential expression in microarray experiments. Statistical Applications in Genetics and "
    "Molecular Biology 3(1), article 3.",
}
ALGORITHMS = {
    "sgns": "skip-gram with negative sampling (Mikolov et al. 2013b)",
    "cbow": "continuous bag of words with negative sampling (Mikolov et al. 2013a)",
    "subword": "skip-gram over character n-grams (Bojanowski et al. 2017)",
    "glove": "GloVe (Pennington et al. 2014)",
    "ppmi": "positive pointwise mutual information and SVD (Levy et al. 2015)",
    "lsa": "latent semantic analysis (Deerwester et al. 1990)",
    "hal": "the hyperspace analogue to language (Lund and Burgess 1996)",
    "softmax": "skip-gram with an exact softmax (Mikolov et al. 2013a)",
}
# What a setting adds to the paragraph, if the model has it and it is not zero.
PREPARATION = {
    "strip_markup": "markup was removed",
    "dedupe": "duplicates were removed",
    "lemmas": "words were replaced by their lemmas",
    "phrases": "common pairs of words were joined into phrases",
    "min_count": "words with a count under {} were dropped",
    "max_vocab": "at most {:,} words were kept",
}
TRAINING = {
    "window": "window {}",
    "epochs": "epochs {}",
    "learning_rate": "initial learning rate {:g}",
    "negatives": "negative samples {}",
    "subsample": "subsampling threshold {:g}",
    "min_ngram": "shortest n-gram {}",
    "max_ngram": "longest n-gram {}",
    "x_max": "x_max {:g}",
    "distance_power": "contexts weighted by distance to the power -{:g}",
    "seed": "seed {}",
}
CHANGES = {
    "init": "Training started from another model's vectors, and kept all of its words.",
    "freeze": "Those words were held fixed.",
    "unseen_pairs": "Unlike in plain GloVe, {:g} random pairs were drawn for each token, and those "
    "that never co-occur were fitted too.",
    "center": "The mean vector was subtracted (Mu and Viswanath 2018).",
    "context_weight": "Each word's context vector was added to its own, with weight {:g} "
    "(Levy et al. 2015).",
    "ppmi_weight": "Each unit vector was then concatenated, at weight {:g}, with one from an SVD "
    "of positive pointwise mutual information (window 5; Levy et al. 2015), and the result was "
    "projected on its leading axes, so these are not plain word2vec vectors.",
    "debiased": "An axis was then removed by hard debiasing (Bolukbasi et al. 2016).",
}


def methods_paragraph(manifest: Manifest) -> str:
    """How the model and its intervals were made, then a blank line and a reference a line."""
    paragraph = " ".join([*_vectors(manifest), _intervals(manifest)])
    cited = [reference for citation, reference in REFERENCES.items() if citation in paragraph]
    return "\n".join([paragraph, "", *cited]).strip()


def _vectors(manifest: Manifest) -> Iterator[str]:
    origin, size = manifest.origin, manifest.parts["vectors"].meta
    made = f"Vectors of {size['dim']:,} dimensions for {size['words']:,} words were"
    if origin.algorithm not in ALGORITHMS:
        yield f"{made} imported into nearword, which has no record of their training."
    else:
        settings = ", ".join(_described(TRAINING, origin.settings))
        yield f"{made} trained with nearword {manifest.nearword} by {ALGORITHMS[origin.algorithm]}."
        yield f"The settings were: {settings}."
    if origin.corpus:
        tokenizer = origin.tokenizer
        rule = tokenizer.get("pattern") or tokenizer["kind"]
        case = "kept" if tokenizer.get("keep_case") or tokenizer["kind"] == VERBATIM else "folded"
        steps = "; ".join([f"Case was {case}", *_described(PREPARATION, origin.settings)])
        yield (
            f"The corpus had {origin.corpus['tokens_read']:,} tokens (documents: "
            f"{origin.corpus['documents']:,}; tokenizer: {rule}). {steps}."
        )
    yield from _described(CHANGES, origin.settings)


def _intervals(manifest: Manifest) -> str:
    if "replicates" not in manifest.parts:
        return "The model has no replicates, so its scores have no intervals."
    meta = manifest.parts["replicates"].meta
    models = "one more model" if meta["count"] == 1 else f"{meta['count']} more models, each"
    unit = "blocks of the text" if meta.get("unit") == "blocks" else "the documents"
    return (
        f"Intervals (95%) come from {models} trained on a {meta['resampling']} sample of {unit} "
        "(after Antoniak and Mimno 2018). The differences from the main model were pooled among "
        "words of like count, spread over documents and cosine (after Smyth 2004)."
    )


def _described(phrases: dict[str, str], settings: dict[str, Any]) -> list[str]:
    return [phrase.format(settings[name]) for name, phrase in phrases.items() if settings.get(name)]
