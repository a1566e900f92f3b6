"""The commands, by subject. Each parses its flags, calls the library and prints the result.

All of these modules are imported for `--help`, so a command imports anything heavy in its body.
"""

from collections.abc import Callable

from nearword_app.cli.commands import (
    audit,
    bias,
    classifiers,
    contextual,
    demo,
    evaluate,
    groups,
    language,
    model_files,
    queries,
    serve,
    spans,
    studies,
    train,
)

# The headings and the order of `nearword --help`. A command is named after its function.
COMMANDS: dict[str, list[Callable[..., object]]] = {
    "Make a model": [demo.demo, train.train, train.tokenize, train.fetch, model_files.import_],
    "Query words": [
        queries.neighbors,
        queries.search,
        queries.analogy,
        queries.similarity,
        queries.set_similarity,
        queries.odd_one_out,
        queries.synonyms,
        queries.evidence,
        queries.contexts,
        queries.explain,
    ],
    "Measure bias": [
        bias.projection,
        bias.indirect_bias,
        bias.weat,
        bias.presets,
        audit.audit,
        audit.debias,
    ],
    "Evaluate and study": [
        evaluate.evaluate,
        studies.judgements,
        groups.regress,
        groups.differences,
        studies.compare,
        studies.trend,
        studies.translatability,
        studies.layout,
    ],
    "Classify texts": [classifiers.train_classifier, classifiers.sentiment, classifiers.classify],
    "Tag words and find answers": [spans.train_tagger, spans.tag, spans.train_reader, spans.answer],
    "Language models": [
        language.train_lm,
        language.lm_score,
        language.lm_next,
        language.lm_generate,
    ],
    "Words in context": [contextual.contextual_similarity, contextual.fill_mask, contextual.senses],
    "Serve and maintain": [
        serve.serve,
        model_files.info,
        groups.add_columns,
        model_files.export,
        model_files.verify,
        model_files.rollback,
    ],
}
