"""Each format gives the text that a person sees in it."""

import base64
import random
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.documents import docx, drawn_pdf, paragraph, pptx, printed, word_paragraph, word_run, xlsx
from livingarena.engine.subjects.documents.formats import read_bytes
from livingarena.engine.subjects.documents.sentences import sentence_starts

FACT = "Bicycles travel free."


def texts(data, ending):
    return [cut.text for cut in read_bytes(data.encode() if isinstance(data, str) else data, ending).cuts]


@pytest.mark.parametrize(
    ("markup", "shown"),
    [
        ("10<sup>-3</sup> of H<sub>2</sub>O on the 1<sup>st</sup>", "10^-3 of H2O on the 1st"),
        ('$240<span style="vertical-align: super">1</span>', "$240^1"),
        ("1<sup>1</sup>/<sub>2</sub> cups", "1 1/2 cups"),
        ("<math><mn>2</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "2(1/2)"),
        ("<math><msup><mi>x</mi><mrow><mi>n</mi><mo>+</mo><mn>1</mn></mrow></msup></math>", "x^(n+1)"),
        ("<s>$50</s> $40", "~~$50~~ $40"),
        ("<input type=checkbox checked>Dogs <input type=checkbox>Cats", "[x] Dogs [ ] Cats"),
        ('<table><tr><td><i class="fa fa-check"></i><td><img src=no.png alt=No></table>', "| ✓ | No |"),
        ("<ol start=12><li>Pay<li value=20>Go</ol>", "12. Pay\n20. Go"),
        ("<ol type=i start=4><li>Pay<ol type=A><li>Now</ol></ol>", "iv. Pay\n  A. Now"),
        (
            '<b style="display: none">5</b>8<!-- 9 -->0<u class=old>1</u><style>.old{display:none}</style>',
            "80",
        ),
        ("<style>@media print{.web{display:none}}</style><p class=web>Shown", "Shown"),
        ("<button aria-controls=a>Dogs?</button><p id=a hidden>Two euros", "Dogs?\n\nTwo euros"),
        (
            "<ul role=tablist><li role=tab>Mac</ul><div role=tabpanel hidden>Use brew</div>",
            "Mac:\n\nUse brew",
        ),
        (
            "<div class=cookie-banner>We use them</div><section id=cookies>They last a day</section>",
            "They last a day",
        ),
        ("<div class=menu>Soup 4 euros</div><div class=menu><a href=/>Home</a></div>", "Soup 4 euros"),
        ("<ul><li><a href=#a>One</a><li><a href=#b>Two</a></ul>End", "End"),
        ("</body></html>Late", "Late"),
        ('<p class="hidden">Old<p class="hidden md:block">New', "New"),
        (
            "<header><a href=/>Acme</a><p>Shop</header><aside>Go <a href=a>All topics</a></aside>End",
            "End",
        ),
        (
            "<div class=nav><a href=/>Up</a><p>Dogs cost two euros each way.</div>",
            "Up\n\nDogs cost two euros each way.",
        ),
    ],
)
def test_html_shows_what_a_browser_does(markup, shown):
    assert texts(f"<p>{FACT}</p>{markup}", ".html") == [f"{FACT}\n\n{shown}"]


@pytest.mark.parametrize(
    ("label", "codec", "words"),
    [("iso-8859-1", "cp1252", "€8 in 3–5"), ("gb2312", "gbk", "镕退款"), ("utf-16", "utf-16", "€8")],
)
def test_a_page_is_decoded_as_browsers_understand_its_label(label, codec, words):
    assert texts(f"<meta charset={label}><p>{FACT} {words}".encode(codec), ".html") == [f"{FACT} {words}"]


def test_a_passage_has_its_title_and_every_heading_and_menus_are_listed():
    page = (
        "<title>Leave - Acme</title><nav>Home</nav><h1>Leave<a href=#leave>¶</a></h1>"
        "<h2>Full-time</h2><h3>Carry-over</h3>Eight days.<h2>Part-time</h2><h3>Carry-over</h3>Three days."
    )
    reading = read_bytes(page.encode(), ".html")
    assert reading.cuts[1] == (
        "Part-time › Carry-over",
        "Acme › Leave › Part-time › Carry-over\n\nThree days.",
    )
    assert [omission.part for omission in reading.omissions] == ["“Home”"]


def test_each_piece_of_a_table_has_its_caption_header_rows_and_group():
    head = "<caption>Post</caption><tr><th rowspan=2>To<th colspan=2>Euros<tr><th>Letter<th>Parcel"
    rows = "".join(f"<tr><td>Zone {n}<td><td>{n}.50" for n in range(200))
    pieces = texts(f"<table>{head}<tr><td colspan=3>By air{rows}</table>", ".html")
    start = "Post\n| To | Euros / Letter | Euros / Parcel |\n| --- | --- | --- |\n| By air |\n| Zone"
    assert len(pieces) > 2 and all(piece.startswith(start) for piece in pieces)
    assert sum(piece.count("|  |") for piece in pieces) == 200


def test_each_piece_of_a_list_has_the_sentence_that_leads_into_it():
    pieces = texts(
        "Read on. Never pack these:\n\n" + "".join(f"- Item number {n}\n" for n in range(300)), ".md"
    )
    assert len(pieces) > 2 and all("Never pack these:\n" in piece for piece in pieces)


@pytest.mark.parametrize(
    ("data", "ending"),
    [
        ("# Bikes\n\nFour euros.[^b]\n\n# Dogs\n\nTwo euros.\n\n[^b]: Free on Sundays.", ".md"),
        (
            "Bikes\n=====\n\nFour euros. [#]_\n\nDogs\n====\n\nTwo euros.\n\n.. [#] Free on\n   Sundays.",
            ".rst",
        ),
        (
            "<h1>Bikes</h1>Four euros.<sup><a id=r href=#n>7</a></sup><h1>Dogs</h1>Two euros."
            "<ol><li id=n>Free on Sundays. <a href=#r>↩</a></ol>",
            ".html",
        ),
        (
            docx(
                word_paragraph("Bikes", style="Heading1")
                + word_paragraph("Four euros.", '<r><footnoteReference w:id="2"/></r>')
                + word_paragraph("Dogs", style="Heading1")
                + word_paragraph("Two euros."),
                footnotes=f'<footnote w:id="2">{word_paragraph("Free on Sundays.")}</footnote>',
            ),
            ".docx",
        ),
    ],
    ids=lambda value: value if len(value) < 6 else "",
)
def test_a_footnote_goes_with_the_sentence_that_cites_it(data, ending):
    assert texts(data, ending) == ["Bikes\n\nFour euros.[^1]\n\n[^1]: Free on Sundays.", "Dogs\n\nTwo euros."]


PICTURE = base64.b64encode(random.Random(0).randbytes(3000)).decode()


@pytest.mark.parametrize(
    ("ending", "source", "shown"),
    [
        (".md", "<!--\n## Soon\n\nSecret\n-->\n\nEnd", "End"),
        (".md", f"![](data:image/png;base64,{PICTURE})\n\nEnd", "End"),
        (".txt", f"Logo: {PICTURE}", "Logo: …"),
        (
            ".md",
            "**Box** 2*3*4, key <your-key>, type List<String>",
            "Box 2*3*4, key <your-key>, type List<String>",
        ),
        (".md", "$$\n\\{a*b*c\\}\n$$", "$$\n\\{a*b*c\\}\n$$"),
        (".mdx", "```mdx-code-block\n<Chart/>\n```\n\n<img src={require('a.png')} />\n\nEnd", "End"),
        (".md", "12. Pay\n1. Go", "12. Pay\n13. Go"),
        (".mdx", "import A from './a';\n\n{/* old */}\n\n:::tip\nBook early.\n:::", "Tip: Book early."),
        (
            ".mdx",
            '<Tabs>\n<TabItem label="Mac">\n\n    Use *brew*.\n\n</TabItem>\n</Tabs>',
            "Mac:\n\nUse brew.",
        ),
        (".mdx", "```js\nimport A from './a';\n<Tabs/>\n```", "import A from './a';\n<Tabs/>"),
        (
            ".rst",
            ".. Old rule\n   of ours.\n\n.. toctree::\n\n   intro\n\n.. note:: Book\n   early.",
            "Note: Book\nearly.",
        ),
        (
            ".rst",
            "See :ref:`fees <f>`, ``a*b`` and 10\\ :sup:`5` |x|.\n\n.. |x| replace:: km",
            "See fees, a*b and 10^5 km.",
        ),
        (".rst", "Run::\n\n    .. go *now*\n\n#. One\n#. Two", "Run:\n\n.. go *now*\n1. One\n2. Two"),
        (
            ".rst",
            ".. list-table::\n\n   * - Plan\n     - Fee\n   * - Team\n     - 9",
            "| Plan | Fee |\n| --- | --- |\n| Team | 9 |",
        ),
    ],
    ids=range(14),
)
def test_source_files_give_what_their_site_shows(ending, source, shown):
    assert texts(f"{FACT}\n\n{source}\n", ending) == [f"{FACT}\n\n{shown}"]


def test_a_drawn_table_keeps_its_header_in_each_piece():
    rule = "======== ===\n"
    table = f"{rule}Zone     Fee\n{rule}" + "".join(f"Zone {n:<3} {n}\n" for n in range(300)) + rule
    pieces = texts(table, ".rst")
    assert len(pieces) > 2 and all(piece.startswith(f"{rule}Zone     Fee\n") for piece in pieces)


@pytest.mark.parametrize(
    ("runs", "shown"),
    [
        (("10", word_run("5", '<vertAlign w:val="superscript"/>')), "10^5"),
        (("101", word_run("2", '<vertAlign w:val="subscript"/>')), "101_2"),
        (("$240", word_run("1", '<position w:val="8"/>')), "$240^1"),
        (("KX", "<r><noBreakHyphen/><t>450</t></r>"), "KX-450"),
        (
            (
                '<r><sym w:font="Wingdings" w:char="F0FC"/></r>',
                "5",
                '<r><sym w:font="Symbol" w:char="F06D"/></r>',
                "g",
            ),
            "✓5μg",
        ),
        (
            (
                word_run("5", "<vanish/>"),
                word_run("8", '<vanish w:val="0"/>'),
                word_run("1", '<rStyle w:val="Secret"/>'),
            ),
            "8",
        ),
        ((f'<fldSimple w:instr="DOCPROPERTY Days">{word_run("ninety")}</fldSimple>',), "ninety"),
        (
            (
                '<r><fldChar w:fldCharType="begin"><ffData><checkBox><checked/></checkBox></ffData>'
                "</fldChar></r><r><instrText>FORMCHECKBOX</instrText></r>"
                '<r><fldChar w:fldCharType="end"/></r>',
                " Dogs",
            ),
            "☒ Dogs",
        ),
    ],
    ids=range(8),
)
def test_values_in_word_survive(runs, shown):
    hiding = '<style w:type="character" w:styleId="Secret"><rPr><vanish/></rPr></style>'
    assert texts(docx(word_paragraph(FACT) + word_paragraph(*runs), hiding), ".docx") == [
        f"{FACT}\n\n{shown}"
    ]


def test_a_word_file_keeps_its_title_and_list_numbers_but_not_its_contents():
    numbering = (
        '<abstractNum w:abstractNumId="0"><lvl w:ilvl="0"><start w:val="12"/><numFmt w:val="decimal"/>'
        '<lvlText w:val="%1."/></lvl></abstractNum><num w:numId="1"><abstractNumId w:val="0"/></num>'
    )
    clause = word_paragraph("Pay.", properties='<numPr><ilvl w:val="0"/><numId w:val="1"/></numPr>')
    front = word_paragraph("Lease", style="Title") + word_paragraph("Rent and other payments 2", style="TOC1")
    body = front + word_paragraph("Rent", style="Heading1") + clause + word_paragraph("Then:") + clause
    assert texts(docx(body, numbering=numbering), ".docx") == [
        "Lease › Rent\n\n12. Pay.\n\nThen:\n\n13. Pay."
    ]


def test_slides_stay_apart_and_hidden_ones_are_listed():
    fact = f"<a:r><a:t>{FACT}</a:t></a:r>"
    area = '<a:r><a:t>The deck has 90 m</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r>'
    deck = pptx(("Ferry", "", ""), ("Fares", fact, ""), ("Old", fact, 'show="0"'), ("", area, ""))
    reading = read_bytes(deck, ".pptx")
    assert reading.cuts == [
        ("slide 2", f"Ferry › Fares\n\n{FACT}"),
        ("slide 4", "Ferry\n\nThe deck has 90 m^2"),
    ]
    assert [omission.part for omission in reading.omissions] == ["slide 3", "slide 1"]


def test_a_csv_file_may_be_in_one_of_excels_encodings():
    table = "Arrêt,Tarif réduit\nChâteau,4 €\nGare du Nord,3 €\n"
    assert texts(table.encode("utf-16"), ".csv") == texts(table, ".csv") != []


def test_each_piece_of_a_sheet_has_its_name_title_and_header():
    rows = [
        ["Fares in euros"],
        [],
        ["Route", "Adult", "Child"],
        *([f"Route {n}", n, n // 2] for n in range(200)),
    ]
    pieces = texts(xlsx("Summer", rows), ".xlsx")
    start = "Summer\n\nFares in euros\n| Route | Adult | Child |\n"
    assert len(pieces) > 2 and all(piece.startswith(start) for piece in pieces)
    assert texts("Route;Adult\nNorth;4,50\nSouth;3,00\n", ".csv")[0].endswith(
        "| North | 4,50 |\n| South | 3,00 |"
    )


@pytest.mark.parametrize(
    ("lines", "shown"),
    [
        (["The fee is $240{1} for 10{-3} m{2}."], "The fee is $240^1 for 10^-3 m^2."),
        (["Order the seal kit KX-", "450 now."], "Order the seal kit KX-450 now."),
        (["It is reim-", "bursed at once."], "It is reimbursed at once."),
        (["Part-time means part-", "time."], "Part-time means part-time."),
        ([f"{name} ........ {n}" for n, name in enumerate(("Tea", "Coffee", "Cake", "Soup"), 2)], None),
    ],
)
def test_values_in_a_pdf_survive(lines, shown):
    assert texts(drawn_pdf([printed(lines)]), ".pdf") == [shown or "\n".join(lines)]


def test_an_arabic_ligature_keeps_its_order():
    letters = {"a": "لا", "b": "ي", "c": "م", "d": "ك", "e": "ن"}
    [text] = texts(drawn_pdf([printed(["edcb a edcb a"])], letters=letters), ".pdf")
    assert text == "لا يمكن لا يمكن"


def test_a_pdf_is_cut_at_sentences_across_pages_without_its_furniture():
    prose = paragraph(random.Random(0), 170)
    lines = textwrap.wrap(prose, 90)
    lines[5] = lines[5].replace(" ", "{1} ", 1)
    entries = [f"{name} . . . . . . {n}" for n, name in enumerate(("Fares", "Dogs", "Bikes", "Cars"), 2)]
    pages = [printed(["Ferry rules"], size=24) + printed(["Contents", *entries], y=600)]
    for number, start in enumerate(range(0, len(lines), 48), 2):
        body = printed(lines[start : start + 48], y=690) + printed([f"Acme Ferries, page {number}"], y=30)
        pages.append(body)
    pages[1] = printed(["Fares"], y=720, size=16) + pages[1] + printed(["1 Not on Sundays."], y=90, size=8)
    cuts = read_bytes(drawn_pdf(pages), ".pdf").cuts
    note = "\n\n[^1]: Not on Sundays."
    bodies = [cut.text.removeprefix("Ferry rules › Fares\n\n").removesuffix(note) for cut in cuts]
    assert " ".join(" ".join(bodies).replace("[^1]", "").split()) == prose
    assert all(body.endswith(".") for body in bodies)
    assert [cut.text.endswith(note) for cut in cuts] == ["[^1]" in body for body in bodies]
    assert sum("[^1]" in body for body in bodies) == 1 and "pages 2–3" in {cut.place for cut in cuts}


def test_a_short_form_or_a_list_number_ends_no_sentence():
    text = "1. Ask Dr. Li, e.g. Monday. See No. 5 (free). 好。Then go."
    assert [text[start:][:3] for start in sentence_starts(text)] == ["See", "好。T", "The"]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(0, 59))
def test_an_edit_changes_only_the_passages_near_it(seed, edited):
    rng = random.Random(seed)
    paragraphs = [paragraph(rng, rng.randint(1, 6)) for _ in range(60)]
    before = texts("\n\n".join(paragraphs), ".txt")
    paragraphs[edited] += f" {paragraph(rng, 2)}"
    assert 1 <= len(set(before) - set(texts("\n\n".join(paragraphs), ".txt"))) <= 4 < len(before) / 3
