"""From files to passages."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.subjects.documents.files import File
from livingarena.engine.subjects.documents.formats import MAX_CHARACTERS, READERS, Section
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.text import counted, storable

SIZE = (400, 1500)
"""A passage grows to the first number of characters, and ends at a natural break before the second."""
_HAS_WORDS = re.compile(r"(?:\W*+\w){10}")
"""Less is a page number or a rule."""
_TABLE = re.compile(r"^(\|.{1,700}\n\|[ :|-]+\n)(?:\|.*\n?)*", re.MULTILINE)
_MOST_NAMED = 20


@lru_cache(maxsize=1)
def read_passages(files: tuple[File, ...]) -> tuple[tuple[Passage, ...], tuple[str, ...]]:
    """The passages, each dealt for its file's group, and the pages with no text. Every bad file is named."""
    passages: list[Passage] = []
    blank: list[str] = []
    problems: list[ArenaError] = []
    size = 0
    for file in files:
        try:
            sections = _sections(file)
        except ArenaError as error:
            problems.append(error)
            continue
        if (size := size + sum(len(each.text) for each in sections)) > MAX_CHARACTERS:
            raise ArenaError(
                f"With {file.path}, the documents are over the limit of {MAX_CHARACTERS:,} characters.",
                "Test on a part of them.",
            )
        before = len(passages)
        for place, text in _split(sections):
            passages.append(Passage(len(passages) + 1, file.name, place, file.group, text))
        if len(passages) == before:
            problems.append(ArenaError(f"{file.path} has no text to ask about.", "Move it out."))
        elif file.path.suffix.lower() == ".pdf" and (
            pages := sum(not each.text.strip() for each in sections)
        ):
            blank.append(f"{counted(pages, 'page')} with no text in {file.name}")
    if problems:
        raise _all_of(problems)
    return tuple(passages), tuple(blank)


def _sections(file: File) -> list[Section]:
    try:
        sections = list(READERS[file.path.suffix.lower()](file.path))
    except OSError as error:
        raise file_error("read", file.path, error) from None
    except RecursionError:
        raise ArenaError(f"{file.path} is nested too deeply to read.", "Save it as text.") from None
    if file.path.suffix.lower() != ".pdf" and any("\0" in each.text for each in sections):
        raise ArenaError(f"{file.path} is not UTF-8 text.", "Save it again with UTF-8 as its encoding.")
    return sections


def _split(sections: Sequence[Section]) -> Iterator[tuple[str, str]]:
    # Not its MarkdownSplitter, which cuts a long paragraph at an apostrophe.
    from semantic_text_splitter import TextSplitter

    splitter = TextSplitter(SIZE)
    for text, place, heading, line in sections:
        text, last = storable(text), 0
        tables = [*_TABLE.finditer(text)] if "|" in text else []
        for start, piece in splitter.chunk_indices(text):
            line, last = line + text.count("\n", last, start), start
            # The rows of a long table mean nothing without its header.
            piece = next((each[1] for each in tables if each.end(1) <= start < each.end()), "") + piece
            if _HAS_WORDS.match(piece := f"{heading}\n\n{piece}" if heading else piece):
                yield place or f"line {line}", piece
            heading = ""


def _all_of(problems: Sequence[ArenaError]) -> ArenaError:
    if len(problems) == 1:
        return problems[0]
    lines = [str(each) for each in problems[:_MOST_NAMED]]
    if len(problems) > _MOST_NAMED:
        lines.append(f"And {len(problems) - _MOST_NAMED:,} more.")
    return ArenaError(
        "\n".join((f"{len(problems):,} documents cannot be used.", *lines)), "No model was called."
    )
