"""SubRip through pysubs2, and WebVTT through webvtt-py. A sentence may run over several cues."""

import html
import re
from collections.abc import Iterable, Iterator

import pysubs2
import webvtt

from nearword_trainer.documents.interface import Document, Paragraph, ends_sentence

# Captions without punctuation would otherwise be one paragraph.
MAX_CUES_JOINED = 10
# Blanks on the line between two cues would make the second's number part of the first.
BLANKS_BEFORE_CUE = re.compile(r"^[ \t]+(?=\n(?:.+\n)?.*-->)", re.MULTILINE)


def read_srt(document: Document) -> Iterator[Paragraph]:
    with document.source.open_text(**document.decoding) as text:
        cues = pysubs2.SSAFile.from_file(text, format_="srt")
    if not cues:
        raise ValueError("it has no timed lines")
    return _sentences(html.unescape(cue.plaintext) for cue in cues)


def read_vtt(document: Document) -> Iterator[Paragraph]:
    with document.source.open_text(**document.decoding) as text:
        content = BLANKS_BEFORE_CUE.sub("", text.read())
    # YouTube pads a cue with a line of one space, which the parser may take for its end.
    parsed = webvtt.from_string(content.replace("\n \n", "\n&nbsp;\n"))
    return _sentences(_unrolled(parsed.captions))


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
