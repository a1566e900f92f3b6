"""The `demo` command, which makes a first model and serves it."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

import nearword
from nearword_app.api.settings import read_settings
from nearword_app.cli.terminal import shown_progress

DEMO_DIRECTORY, GLOVE_DIRECTORY = Path("models/demo"), Path("models/glove")

JSON = "-H content-type:application/json"
# What to try, as a request and as a command, after the part that it needs.
SUGGESTIONS = [
    ("vectors", "'{url}/v1/neighbors?word=wonderful&k=5'", "neighbors {directory} wonderful"),
    (
        "vectors",
        "'{url}/v1/analogy?a=man&b=actor&c=woman&k=3'",
        "analogy {directory} man actor woman",
    ),
    (
        "vectors",
        "'{url}/v1/similarity?a=funny&b=hilarious'",
        "similarity {directory} funny hilarious",
    ),
    (
        "vectors",
        """{url}/v1/bias/projection {json} -d '{{"words": ["nurse", "soldier"]}}' """,
        "projection {directory} nurse soldier",
    ),
    (
        "metadata",
        """{url}/v1/regression {json} -d '{{"word": "acting", "on": ["sentiment"]}}' """,
        "regress {directory} acting --on sentiment",
    ),
    (
        "classifier.sentiment",
        """{url}/v1/sentiment {json} -d '{{"texts": ["A joy.", "Far too long."]}}' """,
        "sentiment {directory} 'A joy.' 'Far too long.'",
    ),
]
DEMO_REQUESTS = """
Ready at {url}
Every route can be tried at {url}/docs, or from another terminal:

{suggestions}

Ctrl-C stops it."""
DEMO_COMMANDS = """The model is in {directory}. Try:

{suggestions}
  nearword serve {directory}"""


def demo(
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="The model directory to write. "
            f"Default: {DEMO_DIRECTORY}, or {GLOVE_DIRECTORY} with --pretrained.",
        ),
    ] = None,
    no_serve: Annotated[bool, Option("--no-serve", help="Stop once the model is made.")] = False,
    port: Annotated[
        int | None, Option(metavar="N", help="The port to serve on. Default 8000.")
    ] = None,
    pretrained: Annotated[
        bool, Option("--pretrained", help="Download GloVe instead of training vectors.")
    ] = False,
    accurate: Annotated[
        bool,
        Option(
            "--accurate",
            help="Fail if the general sentiment classifier cannot be downloaded, and replace "
            "a light one with it.",
        ),
    ] = False,
) -> None:
    """Train on 25,000 film reviews, add the sentiment classifier, and serve the result."""
    from nearword_app.api import server
    from nearword_trainer.demo import prepare_demo

    directory = out or (GLOVE_DIRECTORY if pretrained else DEMO_DIRECTORY)
    settings = read_settings(models=[directory], port=port)
    if not no_serve:
        server.listen(settings).close()  # Report a port in use now, not after the training.
    with shown_progress() as progress:
        prepare_demo(directory, pretrained=pretrained, accurate=accurate, progress=progress)
    stored = nearword.load(directory).info().parts
    has_labels = "sentiment" in stored.get("text", {}).get("columns", [])
    parts = {"vectors", *stored, *["metadata"] * has_labels}
    suggested = [(request, command) for part, request, command in SUGGESTIONS if part in parts]
    if no_serve:
        commands = "\n".join(f"  nearword {command}" for _, command in suggested)
        text = DEMO_COMMANDS.replace("{suggestions}", commands)
        print(text.format(directory=shlex.quote(str(directory))))
    else:
        requests = "\n".join(f"  curl {request.strip()}" for request, _ in suggested)
        text = DEMO_REQUESTS.replace("{suggestions}", requests)
        server.serve(
            settings, on_ready=lambda url: print(text.format(url=url, json=JSON), flush=True)
        )
