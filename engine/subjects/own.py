"""A subject of the user's own, with the passages of its documents."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, groupby
from operator import attrgetter
from pathlib import Path

from livingarena.engine.subjects.documents.files import find_files
from livingarena.engine.subjects.documents.reading import read_passages
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import DimensionSpec, Document, Subject

_STEM = 6
"""The number of leading letters by which words are matched, so that "Refunds" finds "refundable"."""


def own_subject(
    about: str, dimensions: Mapping[str, str], documents: Sequence[Path]
) -> tuple[Subject, Sequence[Passage]]:
    """Builds the user's subject and reads its documents. Bad documents raise `ArenaError`.

    `dimensions` maps each dimension's name to its description, which may be empty.
    """
    if not documents:
        return Subject(_specs(dimensions) or PAPER.dimensions, "subject", about), ()
    files, others = find_files(documents)
    passages, skipped = read_passages(files)
    if dimensions:
        passages = tuple(_sorted_into(dimensions, passages))
    specs = _specs(dimensions or dict.fromkeys((passage.dimension for passage in passages), ""))
    sizes = tuple(Document(name, len(list(own))) for name, own in groupby(passages, attrgetter("document")))
    subject = Subject(specs, "documents", about, sizes, by_file=not dimensions)
    return replace(subject, skipped=(*skipped, *others)), passages


def _specs(dimensions: Mapping[str, str]) -> tuple[DimensionSpec, ...]:
    return tuple(DimensionSpec.named(name, about) for name, about in dimensions.items())


def _sorted_into(dimensions: Mapping[str, str], passages: Sequence[Passage]) -> Iterator[Passage]:
    """Assigns each passage to one of the user's dimensions.

    A passage goes by the name of its folder or file, else by the dimensions' rarest words, else to each
    dimension in turn. This only steers the dealing, and the judges still name each question's dimension.
    """
    named = {name.casefold(): name for name in dimensions}
    stems = {
        name: {
            word[:_STEM] for word in re.findall(r"\w{3,}|[^\W\x00-\u2e7f]{2}", f"{name} {about}".casefold())
        }
        for name, about in dimensions.items()
    }
    wanted = set().union(*stems.values())
    texts = (f"{passage.source} {passage.text}".casefold() for passage in passages)
    held = [{stem for stem in wanted if stem in text} for text in texts]
    spread, in_turn = Counter(stem for found in held for stem in found), cycle(dimensions)
    for passage, found in zip(passages, held, strict=True):
        scores = {name: sum(1 / spread[stem] for stem in sorted(own & found)) for name, own in stems.items()}
        best = named.get(passage.dimension.casefold()) or (
            max(scores, key=scores.__getitem__) if found else ""
        )
        yield passage._replace(dimension=best or next(in_turn))
