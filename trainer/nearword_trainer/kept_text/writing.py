"""Writing the `text` part for `keep_text`. `nearword.parts.kept_text` describes its files."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from nearword.runtime.arrays import Ints
from nearword.runtime.progress import Progress, Step
from nearword.store.draft import Content, Draft
from nearword.vectors.space import Space
from nearword_trainer.corpus.encode import IngestedCorpus
from nearword_trainer.corpus.encoded import TOKEN
from nearword_trainer.kept_text.indexing import anchors, postings, stream_blocks

STAGE = "Indexing the text"


def put_passages(draft: Draft, ingested: IngestedCorpus, progress: Progress) -> None:
    """Add the kept text and its indexes to a draft that has its vectors and phrases.

    The text's file is moved, not copied.
    """
    corpus, text, folder = ingested.corpus, ingested.text, draft.scratch
    assert text is not None
    progress(Step(STAGE, 0, corpus.tokens))
    position = np.dtype("<u4" if corpus.length < 2**32 else "<i8")
    index = _reported(postings(corpus, folder / "postings.bin"), corpus.tokens, progress)
    tokens = (block for _, block in stream_blocks(corpus))
    space = Space.open(draft.preview())
    places = anchors(
        corpus, text, lambda line: space.phrases.joined(space.tokenizer.tokenize(line))
    )
    files: dict[str, Content] = {
        "anchors": _save(folder / "anchors.npy", places, np.dtype("<i8"), 2),
        "tokens": _save(folder / "tokens.npy", tokens, TOKEN),
        "postings": _save(folder / "postings.npy", index, position),
        "documents": corpus.document_starts.astype(np.int64),
        "lines": text.path,
    }
    if ingested.metadata:
        files |= _metadata_files(ingested.metadata, folder / "metadata.jsonl")
    draft.put("text", files, {"documents": corpus.documents, "columns": list(ingested.metadata)})


def _reported(blocks: Iterable[Ints], total: int, progress: Progress) -> Iterator[Ints]:
    done = 0
    for block in blocks:
        done += len(block)
        progress(Step(STAGE, done, total))
        yield block


def _save(path: Path, blocks: Iterable[Ints], dtype: np.dtype, *columns: int) -> Path:
    """Write a `.npy` file in blocks. numpy pads its header, so the length can be set last."""
    rows = 0
    header = {"descr": dtype.str, "fortran_order": False}
    with path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *columns)})
        for block in blocks:
            file.write(block.astype(dtype, copy=False).tobytes())
            rows += len(block)
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, header | {"shape": (rows, *columns)})
    return path


def _metadata_files(metadata: dict[str, list[str]], path: Path) -> dict[str, Content]:
    rows = zip(*metadata.values(), strict=True)
    with path.open("wb") as file:
        lines = (f"{json.dumps(row, ensure_ascii=False)}\n".encode() for row in rows)
        sizes = np.fromiter(map(file.write, lines), np.int64)
    return {"metadata": path, "metadata-offsets": np.concatenate([[0], sizes.cumsum()])}
