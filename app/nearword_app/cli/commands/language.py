"""Commands for language models: training, surprisal, next tokens and generation."""

from typing import Annotated

from typer import Argument, Option

import nearword
from nearword.questions.texts.language import choose_language_model
from nearword.text_models.language.causal import CausalModel
from nearword.text_models.language.interface import LanguageModel, NextToken, TokenSurprisal
from nearword_app.cli.inputs import gather_texts
from nearword_app.cli.options import (
    AsCsv,
    AsJson,
    Encoding,
    ModelDirectory,
    TextColumn,
    Texts,
    TextsFile,
)
from nearword_app.cli.output import old_show, print_json, print_lines
from nearword_app.cli.terminal import shown_progress

ModelOrTransformer = Annotated[
    str,
    Argument(
        metavar="DIR", help="A model directory; with --pretrained, a Hugging Face name or folder."
    ),
]
Prompt = Annotated[str, Argument(metavar="[TEXT]", help="The text to continue.")]
LmName = Annotated[
    str | None,
    Option(
        "--lm", metavar="NAME", help="The language model: word, char, or its --name in train-lm."
    ),
]
Pretrained = Annotated[
    bool, Option("--pretrained", help="DIR is a transformer, such as distilbert/distilgpt2.")
]


def train_lm(
    directory: ModelDirectory,
    data: Annotated[
        str,
        Option(
            metavar="PATH", help="Text, a table, or the Stanford Sentiment Treebank; - for stdin."
        ),
    ],
    unit: Annotated[
        str, Option("--unit", metavar="UNIT", help="What to predict: word or char.")
    ] = "word",
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What to call it. Default: its unit.")
    ] = None,
    text_column: TextColumn = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The text encoding. Default: utf-8.")
    ] = None,
    epochs: Annotated[
        int | None,
        Option(metavar="N", help="Passes over the text. Default: from 6 if it is small to 1."),
    ] = None,
    random_start: Annotated[
        bool,
        Option("--random-start", help="Start from random embeddings, not the model's vectors."),
    ] = False,
    threads: Annotated[
        int | None,
        Option(metavar="N", help="Training threads. Default: every usable core, up to 4."),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the training.")] = 1,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a language model of the same name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Train a language model that predicts the next word or character."""
    # Each other flag is the library's argument of the same name.
    arguments = {flag: value for flag, value in locals().items() if flag != "as_json"}
    import nearword_trainer

    with shown_progress() as progress:
        trained = nearword_trainer.train_lm(**arguments, progress=progress)
    header = ["split", "tokens", "unknown", "perplexity", "bigram's perplexity"]
    rows = [
        (split, s.tokens, s.unknown, s.perplexity, s.bigram_perplexity)
        for split, s in trained.scores.items()
    ]
    old_show(trained, header, rows, as_json=as_json, as_csv=False)


def lm_score(
    where: ModelOrTransformer,
    texts: Texts = None,
    texts_file: TextsFile = None,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
    lm: LmName = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give each token's surprisal, in bits, and the perplexity."""
    chosen = _open_language_model(where, lm, pretrained)
    result = chosen.lm_score(gather_texts(texts, texts_file, text_column, encoding))
    rows = [
        (
            number,
            token.token if as_csv else _shown(token),
            token.surprisal,
            token.known,
        )
        for number, text in enumerate(result.results, 1)
        for token in text.tokens
    ]
    remarks = [] if result.perplexity is None else [f"Perplexity: {result.perplexity:,.2f}"]
    header = ["text", "token", "surprisal", "known"]
    old_show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


def lm_next(
    where: ModelOrTransformer,
    text: Prompt = "",
    k: Annotated[int, Option("-k", "--k", help="How many tokens to list.")] = 10,
    lm: LmName = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the tokens that are likeliest to come next."""
    result = _open_language_model(where, lm, pretrained).lm_next(text, k)
    rows = [(t.token if as_csv else _shown(t), t.probability) for t in result.tokens]
    remarks = [f"An unknown token: {result.unknown:.4f}"] if result.unknown else []
    old_show(
        result, ["token", "probability"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks
    )


def lm_generate(
    where: ModelOrTransformer,
    text: Prompt = "",
    max_tokens: Annotated[int, Option(metavar="N", help="Stop after N tokens.")] = 50,
    temperature: Annotated[
        float,
        Option(metavar="T", help="The sampling temperature. 0 always takes the likeliest token."),
    ] = 1.0,
    seed: Annotated[
        int | None, Option(metavar="N", help="Seeds the sampling. Default: a random seed.")
    ] = None,
    lm: LmName = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
) -> None:
    """Continue a text by sampling."""
    chosen = _open_language_model(where, lm, pretrained)
    result = chosen.lm_generate(text, max_tokens=max_tokens, temperature=temperature, seed=seed)
    if as_json:
        print_json(result)
    else:
        print_lines((text + result.text).split("\n"))


def _open_language_model(where: str, lm: str | None, pretrained: bool) -> LanguageModel:
    if pretrained and lm:
        raise nearword.InvalidRequest("Give --lm or --pretrained, not both.", "lm")
    return CausalModel(where) if pretrained else choose_language_model(nearword.load(where), lm)


def _shown(token: TokenSurprisal | NextToken) -> str:
    """A token's label. A piece that begins a word keeps its space, as a symbol."""
    return "␣" * (token.token.startswith(" ") and not token.token.isspace()) + token.label
