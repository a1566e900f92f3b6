"""SubRip through pysubs2, and WebVTT through webvtt-py. A sentence may run over several cues."""

import html
import re
from collections.abc import Iterable, Iterator

import pysubs2
import webvtt

from nearword_trainer.documents.interface import Document, Omission, Paragraph, ends_sentence

# Captions without punctuation would otherwise be one paragraph.
MAX_CUES_JOINED = 10
# Blanks on the line between two cues would make the second's number part of the first.
BLANKS_BEFORE_CUE = re.compile(r"^[ \t]+(?=\n(?:.+\n)?.*-->)", re.MULTILINE)
TIME = r"\d+(?::\d\d?){1,2}(?:[.,]\d+)?"
TIMING = re.compile(rf"^[ \t]*({TIME})\s*-->\s*({TIME})", re.MULTILINE)
NOT_A_CUE = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION|\Z)")


def read_srt(document: Document) -> Iterator[Paragraph]:
    cues = pysubs2.SSAFile.from_string(_with_standard_times(document), format_="srt")
    if not cues:
        raise ValueError("it has no timed lines")
    return _sentences(html.unescape(cue.plaintext) for cue in cues)


def read_vtt(document: Document) -> Iterator[Paragraph]:
    content = BLANKS_BEFORE_CUE.sub("", _with_standard_times(document)).lstrip()
    # YouTube pads a cue with a line of one space, which the parser may take for its end.
    parsed = webvtt.from_string(content.replace("\n \n", "\n&nbsp;\n"))
    if untimed := list(filter(_is_untimed, content.split("\n\n"))):
        message = (
            f"{document.source.name} has text that is in no timed cue, such as "
            f"{untimed[0].strip()[:60]!r}. Mend its times, or remove the blank line above it."
        )
        document.omissions.append(Omission("cues without times", len(untimed), message))
    return _sentences(_unrolled(parsed.captions))


def _with_standard_times(document: Document) -> str:
    """The file's text, with every cue's times in the one form that both parsers know."""

    def standard(time: str) -> str:
        clock, _, fraction = time.replace(",", ".").partition(".")
        return (
            ":".join(f"{part:0>2}" for part in f"0:{clock}".split(":")[-3:]) + f".{fraction:0<3.3}"
        )

    with document.source.open_text(**document.decoding) as text:
        return TIMING.sub(lambda found: " --> ".join(map(standard, found.groups())), text.read())


def _is_untimed(block: str) -> bool:
    """Whether the lines between two blank ones have text that the parser passes over."""
    return not NOT_A_CUE.match(block) and len(TIMING.findall(block)) < max(1, block.count("-->"))


def _unrolled(captions: Iterable[webvtt.Caption]) -> Iterator[str]:
    """Each cue's new text. A rolling caption starts with the line that the one before ended on."""
    last, ended = "", None
    for caption in captions:
        lines = html.unescape(caption.text).split("\n")
        if len(lines) > 1 and caption.start == ended and lines[0].strip() == last:
            del lines[0]
        last = next((line.strip() for line in reversed(lines) if line.strip()), last)
        ended = caption.end
        yield "\n".join(lines)


def _sentences(cues: Iterable[str]) -> Iterator[Paragraph]:
    held: list[str] = []
    for cue in filter(None, map(str.strip, cues)):
        held.append(cue)
        if ends_sentence(cue) or len(held) == MAX_CUES_JOINED:
            yield Paragraph("\n".join(held))
            held.clear()
    yield Paragraph("\n".join(held))
