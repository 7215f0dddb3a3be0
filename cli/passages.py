"""The passages command."""

from dataclasses import asdict
from typing import Annotated

import typer

from livingarena.cli.options import AsJson
from livingarena.cli.output import show, show_json
from livingarena.engine.text import counted


def passages(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="Folders or files of documents, an arena file or a session."
        ),
    ],
    brief: Annotated[
        bool, typer.Option("--brief", help="Count the passages, and do not print them.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what was read from each document, and what was skipped."""
    from livingarena.engine.operations.passages import NO_REASON, read_from

    read = read_from(sources)
    if as_json:
        documents = [
            {"name": document.name, "passages": len(document.passages)} for document in read.documents
        ]
        texts = [passage._asdict() for document in read.documents for passage in document.passages]
        skipped = [asdict(skip) for document in read.documents for skip in document.skipped]
        show_json({"documents": documents, **({} if brief else {"passages": texts}), "skipped": skipped})
        return
    for document in read.documents:
        show(f"{document.name}: {counted(len(document.passages), 'passage')}")
        for skip in document.skipped:
            show(f"  Skipped {skip.part or 'the file'}. {skip.reason or NO_REASON}")
        for passage in () if brief else document.passages:
            show(f"\n  Passage {passage.number}, {passage.place}")
            show("\n".join(f"  │ {line}".rstrip() for line in passage.text.split("\n")))
        if not brief:
            show()
    show(f"\n{read.summary}" if brief else read.summary)
