"""Made-up documents, in each format that can be read."""

import html
import random
import textwrap
import zipfile

TOPICS = [f"topic-{letter}" for letter in "abcdefghij"]
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_ENCRYPTED = (
    f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'1' * 64}> /U <{'2' * 64}> >> /ID [<00> <00>]"
)


def paragraph(rng, sentences=6):
    """Of nonsense words, at about 90 characters a sentence."""

    def sentence():
        return " ".join("".join(rng.choices(_SYLLABLES, k=rng.randint(1, 5))) for _ in range(13))

    return " ".join(f"{sentence().capitalize()}." for _ in range(sentences))


def write_topics(folder, passages=40, topics=TOPICS):
    """A Markdown file for each topic, with so many passages."""
    folder.mkdir(parents=True, exist_ok=True)
    for topic in topics:
        rng = random.Random(topic)
        write(folder / f"{topic}.md", [[paragraph(rng)] for _ in range(passages)])
    return folder


def write(path, pages):
    """Each page is a list of paragraphs. Outside a PDF it gets the heading "Part N"."""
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
                "\n\n".join(each for title, page in parts for each in (f"# {title}", *page)), "utf-8"
            )
    return path


def pdf(pages, locked=False):
    """The text must be ASCII, without brackets."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for page in pages:
        lines = " ".join(f"({line}) '" for each in page for line in textwrap.wrap(each, 95))
        stream = f"BT /F 10 Tf 12 TL 50 760 Td {lines} ET"
        objects += [
            "<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    out, table = bytearray(b"%PDF-1.4\n"), ["0000000000 65535 f \n"]
    for number, each in enumerate(objects, 1):
        table.append(f"{len(out):010} 00000 n \n")
        out += f"{number} 0 obj\n{each}\nendobj\n".encode()
    trailer = f"<< /Size {len(table)} /Root 1 0 R {_ENCRYPTED if locked else ''} >>"
    end = f"xref\n0 {len(table)}\n{''.join(table)}trailer\n{trailer}\nstartxref\n{len(out)}\n%%EOF"
    return bytes(out + end.encode())


def _docx(path, parts):
    def block(text, style="Normal"):
        return f'<p><pPr><pStyle w:val="{style}"/></pPr><r><t>{html.escape(text)}</t></r></p>'

    body = "".join(block(title, "Heading1") + "".join(map(block, page)) for title, page in parts)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        document = f'<document xmlns="{_WORD}" xmlns:w="{_WORD}"><body>{body}</body></document>'
        file.writestr("word/document.xml", document)
