"""Helpers that write tables of questions, and read them as an arena would."""

import io
import json
import zipfile
from html import escape

import livingarena
from livingarena.engine.config.questions import read_entry

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def read(folder, content, name=None, **layout):
    """Writes a file and reads its questions.

    A list is written as JSON Lines, and text as CSV unless named.
    """
    if isinstance(content, list):
        content, name = "".join(json.dumps(row) + "\n" for row in content), "q.jsonl"
    path = folder / (name or "q.csv")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return given({"file": path, **layout})


def given(questions):
    arena = livingarena.load_arena({"answerers": ["sim:a"], "questions": questions})
    return [question for entry in arena.questions for question in read_entry(entry)]


def pairs(questions):
    return [(question.text, question.gold) for question in questions]


def sheet(rows, first=1, hidden=(), before="", after=""):
    """Returns a sheet's XML. Each cell is a string, or a number that is shown as a percentage."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c r="{place}" s="1"><v>{value}</v></c>'

    body = "".join(
        f'<row r="{number}" hidden="{int(number in hidden)}">'
        + "".join(cell(f"{column}{number}", value) for column, value in zip("ABCDEF", row, strict=False))
        + "</row>"
        for number, row in enumerate(rows, first)
    )
    return f"<worksheet {_MAIN}>{before}<sheetData>{body}</sheetData>{after}</worksheet>"


def workbook(sheets, more_parts=()):
    def links(*targets):
        listed = "".join(
            f'<Relationship Id="r{number}" Type="{_LINKS}/{kind}" Target="{target}"/>'
            for number, (kind, target) in enumerate(targets)
        )
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{listed}</Relationships>'

    names = "".join(f'<sheet name="{name}" sheetId="{n + 1}" r:id="r{n}"/>' for n, name in enumerate(sheets))
    parts = {
        "_rels/.rels": links(("officeDocument", "xl/workbook.xml")),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_LINKS}"><sheets>{names}</sheets></workbook>',
        "xl/_rels/workbook.xml.rels": links(
            *(("worksheet", f"worksheets/{name}.xml") for name in sheets), ("styles", "styles.xml")
        ),
        "xl/styles.xml": f'<styleSheet {_MAIN}><cellXfs><xf/><xf numFmtId="9"/></cellXfs></styleSheet>',
        **{f"xl/worksheets/{name}.xml": xml for name, xml in sheets.items()},
        **dict(more_parts),
    }
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return out.getvalue()
