from typing import Annotated

from typer import Argument, Option, Typer

import nearword
from nearword.language.causal import CausalModel
from nearword.language.interface import LanguageModel
from nearword.queries.language import choose
from nearword_app.cli.options import ASK, MAKE, AsCsv, AsJson, Encoding, ModelDirectory
from nearword_app.cli.output import show
from nearword_app.cli.terminal import printable, shown_progress
from nearword_app.cli.text_arguments import TextColumn, Texts, TextsFile, gather_texts

Where = Annotated[
    str, Argument(metavar="DIR", help="A model directory; with --pretrained, a hub name or folder.")
]
Prompt = Annotated[str, Argument(metavar="[TEXT]", help="The start of a line.")]
Lm = Annotated[str | None, Option("--lm", metavar="NAME", help="word, char or another --name.")]
Pretrained = Annotated[
    bool, Option("--pretrained", help="DIR is a transformer, such as distilbert/distilgpt2.")
]

commands = Typer()


@commands.command(rich_help_panel=MAKE)
def train_lm(
    directory: ModelDirectory,
    data: Annotated[
        str, Option(metavar="PATH", help="Text, a table, or SST's folder or zip; - for stdin.")
    ],
    unit: Annotated[str, Option("--unit", metavar="UNIT", help="word or char.")] = "word",
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What to call it. Default: its unit.")
    ] = None,
    text_column: TextColumn = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="Default: utf-8.")] = None,
    epochs: Annotated[
        int | None, Option(metavar="N", help="Default: from 6 for a small text to 1 for a large.")
    ] = None,
    random_start: Annotated[
        bool, Option("--random-start", help="Do not start from the model's vectors.")
    ] = False,
    threads: Annotated[
        int | None, Option(metavar="N", help="Default: every usable core. It uses 4 at most.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds the training.")] = 1,
    overwrite: Annotated[
        bool, Option("--overwrite", help="Replace a language model of the same name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Teach a model to predict the next word or character."""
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
    show(trained, header, rows, as_json=as_json, as_csv=False)


@commands.command(rich_help_panel=ASK)
def lm_score(
    where: Where,
    texts: Texts = None,
    texts_file: TextsFile = None,
    text_column: TextColumn = None,
    encoding: Encoding = "utf-8",
    lm: Lm = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """Give each token's surprisal, in bits, and the perplexity."""
    chosen = _open(where, lm, pretrained)
    result = chosen.lm_score(gather_texts(texts, texts_file, text_column, encoding))
    rows = [
        (number, token.token if as_csv else _visible(token.token), token.surprisal, token.known)
        for number, text in enumerate(result.results, 1)
        for token in text.tokens
    ]
    remarks = [] if result.perplexity is None else [f"Perplexity: {result.perplexity:,.2f}"]
    header = ["text", "token", "surprisal", "known"]
    show(result, header, rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


@commands.command(rich_help_panel=ASK)
def lm_next(
    where: Where,
    text: Prompt = "",
    k: Annotated[int, Option("-k", "--k", help="How many tokens to list.")] = 10,
    lm: Lm = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List the tokens that are likeliest to come next."""
    result = _open(where, lm, pretrained).lm_next(text, k)
    rows = [(t.token if as_csv else _visible(t.token), t.probability) for t in result.tokens]
    remarks = [f"An unknown token: {result.unknown:.4f}"] if result.unknown else []
    show(result, ["token", "probability"], rows, as_json=as_json, as_csv=as_csv, remarks=remarks)


@commands.command(rich_help_panel=ASK)
def lm_generate(
    where: Where,
    text: Prompt = "",
    max_tokens: Annotated[int, Option(metavar="N", help="Stop after this many.")] = 50,
    temperature: Annotated[
        float, Option(metavar="T", help="Lower is more cautious; 0 takes the likeliest token.")
    ] = 1.0,
    seed: Annotated[int | None, Option(metavar="N", help="Default: a fresh one.")] = None,
    lm: Lm = None,
    pretrained: Pretrained = False,
    as_json: AsJson = False,
) -> None:
    """Continue a text by sampling."""
    chosen = _open(where, lm, pretrained)
    result = chosen.lm_generate(text, max_tokens=max_tokens, temperature=temperature, seed=seed)
    if as_json:
        show(result, [], [], as_json=True, as_csv=False)
    else:
        print(*map(printable, (text + result.text).split("\n")), sep="\n")


def _open(where: str, lm: str | None, pretrained: bool) -> LanguageModel:
    if pretrained and lm:
        raise nearword.InvalidRequest("Give --lm or --pretrained, not both.", "lm")
    return CausalModel(where) if pretrained else choose(nearword.load(where), lm)


def _visible(token: str) -> str:
    return token.replace(" ", "␣")
