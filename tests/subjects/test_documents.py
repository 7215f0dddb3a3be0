import json
import random
import shutil
import unicodedata

import pytest

from harness.documents import PICTURE, drawn_pdf, paragraph, pdf, printed, write
from livingarena.engine.errors import ArenaError
from livingarena.engine.subjects.documents import files
from livingarena.engine.subjects.own import own_subject
from livingarena.engine.subjects.passages import find_quote, folded
from livingarena.engine.subjects.subject import Skipped, Subject
from tests.data import public_data

RULE = "A refund is issued within 10 working days of the return."
CHINESE = "退款将在收到退货后的十个工作日内原路退回。定制车架不可退款，头盔拆封后也不能退货。"


def read(*paths, dimensions=None):
    return own_subject("", dimensions or {}, paths)


@pytest.mark.parametrize(
    ("ending", "place"),
    [(".md", "Part 2"), (".html", "Part 2"), (".docx", "Part 2"), (".pdf", "page 2"), (".txt", "line 1")],
)
def test_each_format_gives_its_text_and_its_place(tmp_path, ending, place):
    path = write(tmp_path / f"rules{ending}", [["Orders leave the warehouse on the same day."], [RULE]])
    subject, passages = read(path)
    [found] = [passage for passage in passages if find_quote(RULE, passage.text)]
    assert (found.source, subject.names) == (f"rules{ending}, {place}", ("rules",))
    assert not any("Home" in passage.text for passage in passages)


def test_splitting_loses_nothing_and_bounds_each_passage(tmp_path):
    paragraphs = [paragraph(random.Random(size), size) for size in (1, 2, 60, 5, 17, 1)]
    (tmp_path / "long.txt").write_text("\n\n".join(paragraphs))
    _, passages = read(tmp_path / "long.txt")
    assert folded("".join(passage.text for passage in passages)) == folded("".join(paragraphs))
    assert all(len(passage.text) <= 1500 and passage.text.endswith(".") for passage in passages)


def test_chinese_splits_at_its_own_full_stops_and_quotes(tmp_path):
    (tmp_path / "退款.md").write_text("# 退款\n\n" + CHINESE * 200, "utf-8")
    subject, passages = read(tmp_path)
    assert subject.names == ("退款",) and len(passages) > 5
    assert all(passage.text.endswith("。") and len(passage.text) <= 1510 for passage in passages)
    assert find_quote("定制车架不可退款, 头盔拆封后", passages[1].text)
    assert not find_quote("定制车架可退款", passages[1].text)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_answer_of_xquad_can_be_quoted_from_its_article(tmp_path, language):
    articles = json.loads(public_data(f"xquad/xquad.{language}.json").read_text("utf-8"))["data"]
    for number, article in enumerate(articles):
        write(tmp_path / f"{number}.md", [[paragraph["context"] for paragraph in article["paragraphs"]]])
    _, passages = read(tmp_path)
    found = [
        any(
            find_quote(asked["answers"][0]["text"], passage.text)
            for passage in passages
            if passage.dimension == str(number)
        )
        for number, article in enumerate(articles)
        for part in article["paragraphs"]
        for asked in part["qas"]
    ]
    # A few of its answers end inside a number, or run over the end of a sentence.
    assert sum(found) > 0.99 * len(found)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("the CAFÉ's  fee\nis 25 euros", True),
        (unicodedata.normalize("NFD", "café’s fee is ２５ euros."), True),
        ("nonrefundable", True),
        ("the café's fee is 26 euros", False),
        ("fee is 2", False),
        ("5 euros", False),
        ("the café's fee ... refundable", False),
        ("is refundable", False),
        ("", False),
        (" . ", False),
    ],
)
def test_a_quote_is_exact_but_for_case_spacing_and_form(quote, found):
    assert bool(find_quote(quote, "The café’s fee is 25 euros, and is non-\nrefundable.")) == found


def test_top_level_folders_and_files_are_the_dimensions(tmp_path):
    (tmp_path / "Billing" / "old").mkdir(parents=True)
    for name in ("Billing/a.md", "Billing/old/b.txt", "Refunds.md", ".hidden.md", "~$lock.md"):
        write(tmp_path / name, [[RULE]])
    (tmp_path / "logo.png").write_bytes(b"png")
    subject, _ = read(tmp_path)
    assert subject.names == ("Billing", "Refunds")
    assert subject.size_note == "3 documents, 3 passages, 2 dimensions."
    assert subject.skipped == (Skipped("logo.png", "It is not a document.", unread=False),)


def test_a_text_as_windows_saves_it_gives_the_same_passages(tmp_path):
    clean = write(tmp_path / "a.md", [[RULE, RULE.upper()], [CHINESE]])
    (tmp_path / "b").mkdir()
    (tmp_path / "b" / "a.md").write_bytes(b"\xef\xbb\xbf" + clean.read_bytes().replace(b"\n", b"\r\n"))
    assert read(tmp_path / "b")[1] == read(clean)[1]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("locked.pdf", pdf([[RULE]], locked=True), "is locked"),
        ("cut.pdf", pdf([[RULE]])[:120], "is damaged"),
        ("cut.docx", b"PK\3\4 and no more", "is damaged"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "is locked"),
        ("unlabelled.html", "<p>Caf\xe9 prices".encode("cp1252"), "declares no charset"),
        ("wide.txt", RULE.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, name, content, said):
    write(tmp_path / "good.md", [[RULE]])
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ArenaError, match=f"{name} .*{said}"):
        read(tmp_path)


def test_every_bad_file_is_named_at_once_and_so_are_empty_folders_and_limits(tmp_path, monkeypatch):
    with pytest.raises(ArenaError, match="holds no document"):
        read(tmp_path)
    (tmp_path / "a.pdf").write_bytes(b"no")
    shutil.copy(tmp_path / "a.pdf", tmp_path / "b.docx")
    with pytest.raises(ArenaError, match=r"(?s)2 documents.*a\.pdf.*b\.docx"):
        read(tmp_path)
    monkeypatch.setattr(files, "MAX_FILES", 1)
    with pytest.raises(ArenaError, match="over the limit of 1 files"):
        read(tmp_path)


def test_a_pdfs_pages_with_no_text_are_reported(tmp_path):
    stamped = PICTURE + printed(["Scanned by the office copier"], y=20)
    (tmp_path / "a.pdf").write_bytes(drawn_pdf([printed([RULE]), stamped, PICTURE, ""]))
    subject, [passage] = read(tmp_path)
    assert (passage.text, subject.left_out_note) == (RULE, "Not read: a.pdf (pages 2–3).")


def test_files_with_nothing_to_ask_about_are_skipped_unless_they_are_all_there_is(tmp_path):
    (tmp_path / "index.md").write_text("---\ntitle: All our guides\n---\n# Guides and more guides\n")
    (tmp_path / "scan.pdf").write_bytes(drawn_pdf([PICTURE]))
    with pytest.raises(ArenaError, match=r"(?s)index.md .*no text to ask about.*scan.pdf .*OCR"):
        read(tmp_path)
    write(tmp_path / "good.md", [[RULE]])
    subject, _ = read(tmp_path)
    assert [(skip.name, skip.unread) for skip in subject.skipped] == [("index.md", False), ("scan.pdf", True)]


def test_a_folder_that_is_mostly_unreadable_says_so_and_pictures_do_not_count(tmp_path):
    write(tmp_path / "readme.md", [[RULE]])
    for name in ("a.png", "b.js", "c.css", "one.adoc"):
        (tmp_path / name).write_text(RULE)
    assert read(tmp_path)[0].left_out_note == "Not read: one.adoc."
    (tmp_path / "two.doc").write_text(RULE)
    assert "Most of the documents cannot be read: 2 of 3 files." in read(tmp_path)[0].size_note


def test_a_sites_build_and_packages_are_not_its_documents(tmp_path):
    (tmp_path / "conf.py").touch()
    for name in ("_build/html/a.html", "node_modules/left/readme.md", "build/a.md"):
        (tmp_path / name).parent.mkdir(parents=True)
        write(tmp_path / name, [[RULE]])
    assert [document.name for document in read(tmp_path)[0].documents] == ["build/a.md"]


@pytest.mark.parametrize("named", ["", "loop.md"])
def test_a_link_to_itself_is_named(tmp_path, named):
    (tmp_path / "loop.md").symlink_to("loop.md")
    (tmp_path / "folder").symlink_to("folder")
    with pytest.raises(ArenaError, match=r"Cannot read .*loop\.md"):
        read(tmp_path / named)


def test_what_was_skipped_is_saved_and_an_older_list_of_names_still_opens():
    subject = Subject((), skipped=(Skipped("a.pdf", "It is a scan.", "page 2"),))
    assert Subject.from_json(subject.to_json()) == subject
    older = Subject.from_json('{"dimensions": [], "left_out": ["logo.png"]}')
    assert older.left_out_note == "Not read: logo.png."


def test_html_keeps_its_facts(tmp_path):
    (tmp_path / "help_files").mkdir()
    (tmp_path / "help_files" / "frame.html").write_text("<script></script>")
    (tmp_path / "help.html").write_text(
        "<p>At most 10<sup>2</sup> parcels.<div hidden>Old rule.</div>"
        "<details><summary>Sundays?</summary>Never.</details>"
        "<table><tr><th>Zone<th>Days<th>Fee<tr><td rowspan=3>EU<td>3<td rowspan=2>9"
        "<tr><td>2<tr><td>1<td>15</table>"
    )
    [passage] = read(tmp_path)[1]
    assert "10^2" in passage.text and "Old rule" not in passage.text and "Sundays?\n" in passage.text
    assert passage.text.endswith("| EU | 3 | 9 |\n| EU | 2 | 9 |\n| EU | 1 | 15 |")


def test_each_piece_of_a_long_table_has_its_header(tmp_path):
    header = "| Country | Fee |\n| --- | --- |\n"
    rows = "".join(f"| Country number {n} | {n} euros |\n" for n in range(200))
    (tmp_path / "fees.md").write_text(f"{header}{rows}\n{paragraph(random.Random(0), 20)}")
    texts = [passage.text for passage in read(tmp_path)[1]]
    assert sum(1 for text in texts if "euros" in text) > 3
    assert all(text.count(header) == ("euros" in text) for text in texts)
