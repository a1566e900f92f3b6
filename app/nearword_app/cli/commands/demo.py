import shlex
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from nearword_app.cli.options import MAKE
from nearword_app.cli.terminal import shown_progress

TRAINED, PRETRAINED = Path("models/demo"), Path("models/glove")

REQUESTS = """
Ready at {url}
Every route can be tried at {url}/docs, or from another terminal:

  curl '{url}/v1/neighbors?word=wonderful&k=5'
  curl '{url}/v1/analogy?a=man&b=actor&c=woman&k=3'
  curl '{url}/v1/similarity?a=funny&b=hilarious'
  curl {url}/v1/bias/projection {json} -d '{{"words": ["nurse", "soldier"]}}'
  curl {url}/v1/sentiment {json} -d '{{"texts": ["not bad", "not good"]}}'

Ctrl-C stops it."""
COMMANDS = """The model is in {directory}. Try:

  nearword neighbors {directory} wonderful
  nearword sentiment {directory} 'not bad' 'not good'
  nearword serve {directory}"""

commands = Typer()


@commands.command(rich_help_panel=MAKE)
def demo(
    out: Annotated[
        Path | None,
        Option(metavar="DIR", help=f"Default: {TRAINED}, or {PRETRAINED} with --pretrained."),
    ] = None,
    no_serve: Annotated[bool, Option("--no-serve", help="Stop once the model is made.")] = False,
    port: Annotated[int | None, Option(metavar="N", help="Default 8000.")] = None,
    pretrained: Annotated[
        bool, Option("--pretrained", help="Download GloVe instead of training vectors.")
    ] = False,
) -> None:
    """Train on 25,000 film reviews, add a sentiment classifier, and serve the result."""
    from nearword_app.api.server import listen, serve
    from nearword_app.api.settings import read_settings
    from nearword_trainer.demo import prepare_demo

    directory = out or (PRETRAINED if pretrained else TRAINED)
    settings = read_settings(models=[directory], port=port)
    if not no_serve:
        listen(settings).close()  # Report a port in use now, not after the training.
    with shown_progress() as progress:
        prepare_demo(directory, pretrained=pretrained, progress=progress)
    if no_serve:
        print(COMMANDS.format(directory=shlex.quote(str(directory))))
    else:
        requests = partial(REQUESTS.format, json="-H content-type:application/json")
        serve(settings, on_ready=lambda url: print(requests(url=url), flush=True))
