"""Finding the rounds that hold a text."""

from livingarena.engine.rules.types import RoundKey
from livingarena.engine.sessions.reader import STANDING, Session

_OWN_ANSWER = (
    f"{STANDING} AND ({{0}} = '' OR game = 0 OR game IN (SELECT game FROM games WHERE origin = 'probe') OR "
    "(game, match, {0}) IN (SELECT game, 1, second FROM games UNION ALL SELECT game, 2, first FROM games))"
)
_SEARCHED = {
    "questions": (("plan", "question", "gold", "verification", "quote", "second_quote", "source"), "1"),
    "filings": (("name", "gold", "source"), "1"),
    "programs": (("output", "fault"), "1"),
    "answers": (("text",), _OWN_ANSWER.format("answerer")),
    "votes JOIN votes_texts USING (seq)": (("explanation",), _OWN_ANSWER.format("answerer")),
    "calls JOIN calls_texts USING (seq)": (("thinking",), _OWN_ANSWER.format("subject")),
    "reviews": (("note",), "1"),
}
"""For each table that `search` reads, its text columns and the SQL condition for the rows to search."""


def search(session: Session, text: str) -> set[RoundKey]:
    """The rounds that hold a text in any letter case.

    Answers that were added after a round are not searched.
    """
    # GLOB with both cases of each letter, since LIKE folds only ASCII.
    pattern = "*{}*".format("".join(map(_either_case, text)))
    found: set[RoundKey] = set()
    for source, (columns, shown) in _SEARCHED.items():
        where = " OR ".join(f"{column} GLOB ?1" for column in columns)
        rows = session.rows(f"SELECT game, match, round FROM {source} WHERE ({where}) AND {shown}", pattern)
        found.update(map(RoundKey._make, rows))
    return found


def _either_case(letter: str) -> str:
    cases = {form for form in (letter, letter.lower(), letter.upper()) if len(form) == 1}
    return f"[{''.join(sorted(cases))}]" if len(cases) > 1 or letter in "*?[" else letter
