"""Writes made-up documents in each format that LivingArena can read."""

import html
import io
import random
import textwrap
import zipfile

TOPICS = [f"topic-{letter}" for letter in "abcdefghij"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q "
"""The PDF commands that fill a page with a picture."""
_OFFICE = "http://schemas.openxmlformats.org"
_WORD = f"{_OFFICE}/wordprocessingml/2006/main"
_LINKS = f"{_OFFICE}/officeDocument/2006/relationships"
_ENCRYPTED = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >> /ID [<00> <00>]"
)


def paragraph(rng, sentences=6):
    """Returns a paragraph of nonsense words, with about 90 characters in each sentence."""

    def sentence():
        return " ".join("".join(rng.choices(_SYLLABLES, k=rng.randint(1, 5))) for _ in range(13))

    return " ".join(f"{sentence().capitalize()}." for _ in range(sentences))


def write_topics(folder, passages=40, topics=TOPICS):
    """Writes a Markdown file for each topic, each with this many passages."""
    folder.mkdir(parents=True, exist_ok=True)
    for topic in topics:
        rng = random.Random(topic)
        write(folder / f"{topic}.md", [[paragraph(rng)] for _ in range(passages)])
    return folder


def write(path, pages):
    """Writes a document in the format of the path's ending.

    Each page is a list of paragraphs. Outside a PDF, each page gets the heading "Part N".
    """
    parts = [(f"Part {number}", page) for number, page in enumerate(pages, 1)]
    match path.suffix:
        case ".pdf":
            path.write_bytes(pdf(pages))
        case ".docx":
            _docx(path, parts)
        case ".html":
            body = (
                f"<h1>{title}</h1><p>{'</p><p>'.join(map(html.escape, page))}</p>" for title, page in parts
            )
            path.write_text(f"<meta charset=utf-8><nav>Home</nav>{''.join(body)}", "utf-8")
        case _:
            path.write_text(
                "\n\n".join(block for title, page in parts for block in (f"# {title}", *page)), "utf-8"
            )
    return path


def pdf(pages, locked=False):
    """Returns a PDF's bytes. Each page is a list of paragraphs, which must be ASCII, without brackets."""
    wrapped = ([line for paragraph in page for line in textwrap.wrap(paragraph, 95)] for page in pages)
    return drawn_pdf([printed(lines) for lines in wrapped], locked)


def printed(lines, y=748, size=10):
    """Returns the PDF commands that print lines from height `y` down.

    Text in braces is raised, as in 10{5}.
    """
    up, down = f") Tj /F {size * 0.6} Tf {size * 0.4} Ts (", f") Tj /F {size} Tf 0 Ts ("
    shown = " T* ".join(f"({line.replace('{', up).replace('}', down)}) Tj" for line in lines)
    return f"BT /F {size} Tf {size * 1.2} TL 50 {y} Td {shown} ET "


def drawn_pdf(pages, locked=False, letters=None):
    """Returns a PDF whose pages are strings of PDF commands.

    `letters` maps a font's characters to their text.
    """
    kids = " ".join(f"{5 + 2 * at} 0 R" for at in range(len(pages)))
    pairs = [
        f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}>" for code, text in (letters or {}).items()
    ]
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        f"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica {'/ToUnicode 4 0 R' if letters else ''} >>",
        _stream(f"begincmap {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar endcmap"),
    ]
    for page in pages:
        objects += [
            "<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            _stream(page),
        ]
    out, table = bytearray(b"%PDF-1.4\n"), ["0000000000 65535 f \n"]
    for number, body in enumerate(objects, 1):
        table.append(f"{len(out):010} 00000 n \n")
        out += f"{number} 0 obj\n{body}\nendobj\n".encode()
    trailer = f"<< /Size {len(table)} /Root 1 0 R {_ENCRYPTED if locked else ''} >>"
    end = f"xref\n0 {len(table)}\n{''.join(table)}trailer\n{trailer}\nstartxref\n{len(out)}\n%%EOF"
    return bytes(out + end.encode())


def _stream(text):
    return f"<< /Length {len(text)} >>\nstream\n{text}\nendstream"


def _docx(path, parts):
    body = (
        word_paragraph(title, style="Heading1") + "".join(word_paragraph(html.escape(text)) for text in page)
        for title, page in parts
    )
    path.write_bytes(docx("".join(body)))


def word_paragraph(*runs, style="Normal", properties=""):
    """Returns the XML of a Word paragraph. Each run is text, or XML if it starts with a tag."""
    inside = "".join(run if run.startswith("<") else word_run(run) for run in runs)
    return f'<p><pPr><pStyle w:val="{style}"/>{properties}</pPr>{inside}</p>'


def word_run(text, properties=""):
    return f'<r><rPr>{properties}</rPr><t xml:space="preserve">{text}</t></r>'


def docx(body, styles="", **parts):
    """Returns a Word file's bytes.

    `parts` has the XML of other parts, such as the footnotes or the numbering.
    """
    parts["styles"] = (
        f'<style w:type="paragraph" w:styleId="Heading1"><name w:val="heading 1"/></style>{styles}'
    )
    files = {
        f"word/{name}.xml": f'<{name} xmlns="{_WORD}" xmlns:w="{_WORD}">{inside}</{name}>'
        for name, inside in (parts | {"document": f"<body>{body}</body>"}).items()
    }
    return _package("word/document.xml", files, [(name, f"{name}.xml") for name in parts])


def pptx(*slides):
    """Returns a PowerPoint file's bytes.

    Each slide is (title, XML of its text runs, the slide's attributes).
    """
    names = f'xmlns="{_OFFICE}/presentationml/2006/main" xmlns:a="{_OFFICE}/drawingml/2006/main"'

    def shape(runs, placeholder=""):
        return f"<sp><nvSpPr><nvPr>{placeholder}</nvPr></nvSpPr><txBody><a:p>{runs}</a:p></txBody></sp>"

    files = {}
    for number, (title, runs, attributes) in enumerate(slides):
        shapes = shape(runs) + (title and shape(f"<a:r><a:t>{title}</a:t></a:r>", '<ph type="title"/>'))
        files[f"ppt/slides/{number}.xml"] = (
            f"<sld {names} {attributes}><cSld><spTree>{shapes}</spTree></cSld></sld>"
        )
    listed = "".join(f'<sldId id="{256 + number}" r:id="r{number}"/>' for number in range(len(slides)))
    files["ppt/presentation.xml"] = (
        f'<presentation {names} xmlns:r="{_LINKS}"><sldIdLst>{listed}</sldIdLst></presentation>'
    )
    return _package("ppt/presentation.xml", files, [("slide", f"slides/{n}.xml") for n in range(len(slides))])


def xlsx(name, rows):
    """Returns the bytes of a workbook with one sheet of text."""
    names = f'xmlns="{_OFFICE}/spreadsheetml/2006/main" xmlns:r="{_LINKS}"'
    cells = ("".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in row) for row in rows)
    data = "".join(f"<row>{row}</row>" for row in cells)
    files = {
        "xl/workbook.xml": f'<workbook {names}><sheets><sheet name="{name}" r:id="r0"/></sheets></workbook>',
        "xl/sheet.xml": f"<worksheet {names}><sheetData>{data}</sheetData></worksheet>",
    }
    return _package("xl/workbook.xml", files, [("worksheet", "sheet.xml")])


def _package(main, files, links):
    def relationships(pairs):
        listed = (
            f'<Relationship Id="r{n}" Type="{_LINKS}/{kind}" Target="{to}"/>'
            for n, (kind, to) in enumerate(pairs)
        )
        return (
            f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{"".join(listed)}</Relationships>'
        )

    folder, _, name = main.rpartition("/")
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", relationships([("officeDocument", main)]))
        archive.writestr(f"{folder}/_rels/{name}.rels", relationships(links))
        for path, xml in files.items():
            archive.writestr(path, xml)
    return out.getvalue()
