"""Subtitles, whose sentences may run over several cues."""

import html
import re
from collections.abc import Iterable, Iterator

import pysubs2
import regex

from nearword_trainer.documents.interface import Document, Paragraph, ends_sentence

# Captions without punctuation would otherwise be one paragraph.
MAX_CUES_JOINED = 10
# A cue's times, after its number or a name that follows a blank line. Parsers are stricter than
# the programs that write these.
TIME = r"\d+(?::\d\d?){1,3}(?:[.,]\d+)?"
LABEL = r" *\d+ *\n|(?<=\n[ \t]*\n).+\n"
CUE_START = regex.compile(rf"(?m)^(?:{LABEL})??[ \t]*({TIME})[ \t]*-->[ \t]*({TIME}).*")
TAG = re.compile(r"<rt>[^<]*|</?[a-zA-Z][^<>]*>|<[\d:.]+>|\{\\[^{}]*\}")
NOT_SPEECH = re.compile(r"\s*(WEBVTT|NOTE|STYLE|REGION|\Z)")


def read_cues(document: Document) -> Iterator[Paragraph]:
    """SubRip and WebVTT. In WebVTT alone, a blank line ends a cue."""
    with document.source.open_text(**document.decoding) as text:
        head, *parts = CUE_START.split(text.read())
    starts, ends, cues = parts[::3], parts[1::3], parts[2::3]
    if not cues and not head.lstrip().startswith("WEBVTT"):
        raise ValueError("it has no timed lines")
    others = head.split("\n\n")
    if document.source.suffix == ".vtt":
        others += [block for cue in cues for block in cue.split("\n\n")[1:]]
        cues = [cue.partition("\n\n")[0] for cue in cues]
    if untimed := [block.strip() for block in others if not NOT_SPEECH.match(block)]:
        message = (
            f"has text that is in no timed cue, such as {untimed[0][:60]!r}. "
            "Mend its times, or remove the blank line above it."
        )
        document.omit("cues without times", len(untimed), message)
    speech = (html.unescape(TAG.sub("", cue)) for cue in cues)
    return _sentences(_unrolled(zip(starts, ends, speech, strict=True)))


def read_substation(document: Document) -> Iterator[Paragraph]:
    with document.source.open_text(**document.decoding) as text:
        events = pysubs2.SSAFile.from_file(text, format_="ass")
    # Effects draw one line in several layers, and a file need not be in order.
    spoken = dict.fromkeys((cue.start, cue.plaintext) for cue in sorted(events) if cue.is_text)
    return _sentences(speech for _, speech in spoken)


def _unrolled(cues: Iterable[tuple[str, str, str]]) -> Iterator[str]:
    """Each cue's new text. A rolling caption starts with the line that the one before ended on."""
    last, ended = "", ""
    for start, end, cue in cues:
        lines = [line.strip() for line in cue.strip("\n").split("\n")]
        yield "\n".join(lines[1:] if lines[1:] and (start, lines[0]) == (ended, last) else lines)
        last, ended = next(filter(None, reversed(lines)), last), end


def _sentences(cues: Iterable[str]) -> Iterator[Paragraph]:
    held: list[str] = []
    for cue in filter(None, map(str.strip, cues)):
        held.append(cue)
        if ends_sentence(cue) or len(held) == MAX_CUES_JOINED:
            yield Paragraph("\n".join(held))
            held.clear()
    yield Paragraph("\n".join(held))
