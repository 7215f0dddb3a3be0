"""The limits on reading a file, and the cache of what was read."""

import ast
import os
import sys
from pathlib import Path

import pytest

import livingarena.engine
from harness.documents import docx, word_paragraph, write
from livingarena.engine.errors import ArenaError
from livingarena.engine.paths import passages_dir
from livingarena.engine.subjects.documents import cache, worker
from livingarena.engine.subjects.documents.formats import read_bytes
from tests.subjects.test_documents import RULE, read


@pytest.mark.parametrize(
    ("ending", "make", "said"),
    [
        (".html", lambda: b"<table><tr>" + b"<td rowspan=9999 colspan=999>x" * 30 + b"<tr>" * 3000, "cells"),
        (".html", lambda: b"<div>" * 5000 + RULE.encode(), "nested too deeply"),
        (".docx", lambda: docx(word_paragraph("a" * 101_000_000)), "unpacks to over"),
    ],
    ids=["spans", "depth", "zip"],
)
def test_a_small_file_that_would_grow_huge_is_refused_by_name(tmp_path, ending, make, said):
    (tmp_path / f"small{ending}").write_bytes(make())
    with pytest.raises(ArenaError, match=f"small{ending} .*{said}"):
        read(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces both limits.")
@pytest.mark.parametrize(
    "limit", [{"SECONDS": 1, "SECONDS_PER_MEGABYTE": 0}, {"MEMORY": 150e6, "MEMORY_PER_BYTE": 0}]
)
def test_a_file_over_its_time_or_memory_is_named_and_the_others_are_still_read(tmp_path, monkeypatch, limit):
    for name, value in limit.items():
        monkeypatch.setattr(worker, name, int(value))
    (tmp_path / "a.md").write_text("- *a*\n" * 1_000_000)
    write(tmp_path / "b.txt", [[RULE]])
    with pytest.raises(ArenaError, match=r"^\S*a\.md .*more time or memory"):
        read(tmp_path)
    assert len(list(passages_dir().iterdir())) == 1


def test_unbroken_text_is_cut_whole():
    cuts = read_bytes(b"ab" * 500_000, ".txt").cuts
    assert "".join(cut.text for cut in cuts) == "ab" * 500_000 and max(len(cut.text) for cut in cuts) <= 1500


def test_a_file_is_read_again_only_if_its_bytes_or_the_reader_change(tmp_path, monkeypatch):
    reads = []
    monkeypatch.setattr(worker.Worker, "read", lambda _, *file: reads.append(file) or read_bytes(*file))
    path = write(tmp_path / "a.md", [[RULE]])
    [first] = read(path)[1]
    [moved] = read(path := path.rename(tmp_path / "b.md"))[1]
    assert (moved.text, moved.document, len(reads)) == (first.text, "b.md", 1)
    assert "11 working" in read(write(path, [[RULE.replace("10", "11")]]))[1][0].text
    monkeypatch.setattr(cache, "reader_version", lambda with_extra: b"newer")
    read(path.rename(tmp_path / "c.md"))
    assert len(reads) == 3


def test_a_damaged_or_unwritable_cache_changes_nothing(tmp_path):
    [first] = read(write(tmp_path / "a.md", [[RULE]]))[1]
    [entry] = passages_dir().iterdir()
    entry.write_text("[[")
    assert read(write(tmp_path / "b.md", [[RULE]]))[1][0].text == first.text
    entry.unlink()
    passages_dir().rmdir()
    passages_dir().touch()
    assert read(write(tmp_path / "c.md", [[RULE]]))[1][0].text == first.text


def test_the_cache_drops_what_was_used_longest_ago(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 5000)
    read(write(tmp_path / "a.txt", [[RULE]]))
    os.utime(next(passages_dir().iterdir()), (0, 0))
    read(newer := write(tmp_path / "b.txt", [[RULE.upper()]]))
    assert list(passages_dir().iterdir()) == [cache.entry_for(newer.read_bytes(), ".txt")]


def test_the_functions_of_anydoc_that_can_upload_a_file_are_never_used():
    sources = (path.read_text("utf-8") for path in Path(livingarena.engine.__file__).parent.rglob("*.py"))
    nodes = [node for source in sources if "anydoc" in source for node in ast.walk(ast.parse(source))]
    used = {getattr(node, "attr", None) or getattr(node, "name", None) for node in nodes}
    assert "to_document" in used and not used & {"to_markdown", "to_markdown_bytes"}
