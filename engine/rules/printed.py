"""Grades answers in the code game: whether a reply gives the line that the program printed.

Case and inner spacing count. Only a reply that certainly gives the line is right. If a reply only may give
it, its answerer is asked to restate the line.
"""

import re

_FINAL = re.compile(
    r"(?:^|(?<=\. ))[ \t>#*_-]*?(\*\*|__)?final answer(?:(:\*\*|:__|\*\*:|__:)(?(1)|(?!))|:)"
    r"(?:\s*(?P<fence>`{3,})[\w-]*[ \t]*\n(?P<block>.*?)\n[ \t]*(?P=fence)|\s*(?P<line>[^\n]*))",
    re.IGNORECASE | re.MULTILINE | re.DOTALL,
)
_WRAPPED = re.compile(
    r"(?:`{3,}[\w-]*[ \t]*\n(.*)\n[ \t]*`{3,}|(`+)(.+?)\2|\*\*(.+)\*\*|\"(.*)\"|'(.*)'|“(.*)”|‘(.*)’)\.?",
    re.DOTALL,
)
_MATHS = re.compile(
    r"(?:\$\$?(.+?)\$\$?|\\\((.+)\\\)|\\\[(.+)\\\]|(\\boxed\{.*\})\."
    r"|\\(?:boxed|fbox|text(?:tt|bf|rm)?|math(?:tt|bf|rm))\{(.*)\})\.?",
    re.DOTALL,
)
_TEXT_COMMAND = re.compile(r"\\(?:text(?:tt|bf|rm)?|math(?:tt|bf|rm))\{((?:\\.|[^{}\\])*)\}")
_LATEX_ESCAPE = re.compile(r"\\([ _{}%#&$])|\\(?:left|right)(?![a-z])|\\[,;!]")
_DISPLAYED = (
    r"(?P<fence>`{3,})[\w-]*[ \t]*\n(?:(?!(?P=fence)).)*(?P=fence)|\\\[(?:(?!\\\[).)*?\\\]|\$\$[^$]*\$\$"
)
_NEXT_PART = re.compile(rf"\s*(?:{_DISPLAYED}|[^\n]*)", re.DOTALL)
_LAST_PART = re.compile(rf"(?:{_DISPLAYED}|^[^\n]*)\Z", re.DOTALL | re.MULTILINE)
_INTRODUCES = re.compile(r"(?::\**|\b(?:is|be|prints?|outputs?|or))\s*\Z", re.IGNORECASE)
_SECOND_THOUGHT = re.compile(
    r"^[ \t(*_]*(?:or|maybe|perhaps|possibly|alternatively|unless"
    r"|(?:but )?wait|actually|correction|no[,.])(?!\w)",
    re.IGNORECASE | re.MULTILINE,
)
_LEAD = (
    r"(?:(?:so|thus|therefore|hence|in c?python [\d.]+|when (?:it is )?run),? )*"
    r"(?:(?:it|th(?:e|is) (?:program|code|script)) (?:will )?(?:print|output|display)s?"
    r"(?: exactly| the (?:following(?: line)?|line|string|number|value))?"
    r"|the (?:final |printed |program's )?(?:output|answer|result|line)"
    r"(?: printed| of the program| that (?:it|the program) prints)? (?:is|will be)"
    r"|here is the (?:line|output))(?::\s*|\s+)"
)
_SENTENCE = re.compile(rf"{_LEAD}(.+)", re.IGNORECASE | re.DOTALL)
_LAST_SENTENCE = re.compile(rf"(?:\A|(?<=[.!] )){_LEAD}.+", re.IGNORECASE | re.DOTALL)
_ASIDE = re.compile(
    r"(.+[`$*)\]}\"'”])(?: \((?:an? (?:integer|int|float|string|list|tuple)|without (?:the )?quotes)\)"
    r"|,? followed by a newline| to (?:the console|stdout|standard output)|\. I hope it is correct)\.?",
    re.DOTALL,
)
_MARKS = r"(?:\\[a-z]+\{|\\[][()]|[\s`$*\"'“”}])*"
_HEDGE_BEFORE = re.compile(
    r"\b(?:or|either|maybe|perhaps|possibly|otherwise|(?:may|might|could) (?:also )?(?:be|print))"
    rf"(?: it (?:is|prints))?{_MARKS}\Z|[`$*] / {_MARKS}\Z",
    re.IGNORECASE,
)
_HEDGE_AFTER = re.compile(
    rf"{_MARKS}(?:[,;.(]\s*)?(?:(?:but |though )?(?:it )?"
    r"(?:or|maybe|perhaps|possibly|alternatively|unless|might|could)\b|/ [`$*])",
    re.IGNORECASE,
)
_PROSE_OR_MARKUP = re.compile(r"[^\W\d_]{2}|[`$*\\=]| \(|^\s*\.\s*$")
_LONGEST = 5000


def stated_output(reply: str) -> str:
    """Returns what follows a reply's last "Final answer:", on that line or below it, or else ""."""
    return _statements(reply)[-1]


def as_final_answer(restated: str) -> str:
    """Returns an answerer's restated line, with the label "Final answer:" added if it has none."""
    if stated_output(restated):
        return restated
    closing = _closing(restated)
    if sentence := _LAST_SENTENCE.search(closing):
        closing = sentence[0]
    return f"Final answer:\n{closing}" if "\n" in closing else f"Final answer: {closing}"


def is_output(answer: str, output: str) -> bool:
    """Whether an answer, without its markup, equals the output. Markup in the output itself must match."""
    answer, output = answer.strip(), output.strip()
    in_maths = False
    while answer != output and len(answer) < _LONGEST:
        if in_maths and _without_latex(answer) == output:
            return True
        if not (found := _WRAPPED.fullmatch(answer) or _MATHS.fullmatch(answer)):
            break
        in_maths = in_maths or found.re is _MATHS
        answer = next(group for group in reversed(found.groups()) if group is not None).strip()
    return answer == output


def is_right(reply: str, output: str) -> bool:
    """Whether a reply certainly gives the output: as its final answer, as its whole text, or at its end."""
    if is_output(reply, output):
        return True
    if any(statements := _statements(reply)):
        return any(_says(statement, output) for statement in statements)
    closing = _closing(reply)
    if sentence := _LAST_SENTENCE.search(closing):
        return _says(sentence[0], output)
    return reply.count("\\boxed") == closing.count("\\boxed") == 1 and is_output(closing, output)


def needs_final_line(reply: str, output: str) -> bool:
    """Whether the answerer should be asked to restate its line, since its unclear reply may mean the output.

    A reply that plainly gives another line, or offers the output as one of several, gets no second chance.
    """
    if is_right(reply, output):
        return False
    stated = stated_output(reply)
    text = stated or _closing(reply)
    text = text if output in text else _without_latex(text)
    # Spaces are ignored if the answer is written as LaTeX maths.
    line = r"\s*".join(map(re.escape, output.replace(" ", ""))) if "\\" in stated or "$" in stated else None
    mention = re.compile(rf"(?<![^\W_])(?<!-)(?<!\d\.)(?:{line or re.escape(output)})(?![^\W_]|\.\d)")
    mentions = list(mention.finditer(text))
    if mentions and all(_is_hedged(found) for found in mentions):
        return False
    if not stated:
        return True
    return bool(mentions) and (text != stated or bool(_PROSE_OR_MARKUP.search(mention.sub(" ", text))))


def _statements(reply: str) -> list[str]:
    """Returns the possible readings of a reply's last "Final answer:", longest last, or [""]
    if it has none.
    """
    reply = reply[-4 * _LONGEST :]
    *_, last = None, *_FINAL.finditer(reply)
    if last is None:
        return [""]
    text = (last["line"] if last["block"] is None else last["block"]).strip()
    # Bold that was opened before the label, and not closed there, ends after the answer.
    text = text.removesuffix(last[1]).strip() if last[1] and not last[2] else text
    rest = reply[last.end() :]
    if _SECOND_THOUGHT.search(rest):
        return [f"{text}{rest}".strip()]
    if last["block"] is not None:
        return [text]
    if text.startswith(("\\[", "$$")) and (display := _NEXT_PART.match(text + rest)):
        return [text, max(text, display[0], key=len)]
    if _INTRODUCES.search(text) and (introduced := _NEXT_PART.match(rest)):
        return [text, f"{text}{introduced[0]}".strip()]
    return [text]


def _closing(reply: str) -> str:
    """Returns a reply's last line, code block or display maths, with any line that introduces it."""
    text = re.sub(r"(?i)final answer:\Z", "", reply[-_LONGEST:].strip()).strip()
    last = _LAST_PART.search(text)
    assert last
    before = text[: last.start()].rstrip()
    lead = before.rpartition("\n")[2]
    on_its_own_line = not before or "\n" in text[len(before) : last.start()]
    if on_its_own_line and not _INTRODUCES.search(lead):
        return last[0].strip()
    return text[len(before) - len(lead) :].strip()


def _says(statement: str, output: str) -> bool:
    """Whether a statement is the output, or a sentence which says only that the program prints it."""
    readings = [statement]
    if sentence := _SENTENCE.fullmatch(statement):
        readings += [sentence[1], sentence[1].removesuffix(".")]
    readings += [found[1] for found in map(_ASIDE.fullmatch, readings) if found]
    return any(is_output(reading, output) for reading in readings)


def _is_hedged(mention: re.Match[str]) -> bool:
    before = mention.string[max(mention.start() - 80, 0) : mention.start()]
    return bool(_HEDGE_BEFORE.search(before) or _HEDGE_AFTER.match(mention.string, mention.end()))


def _without_latex(text: str) -> str:
    """Returns the text without LaTeX's escapes, spacing, and commands for plain text."""
    return _LATEX_ESCAPE.sub(lambda found: found[1] or "", _TEXT_COMMAND.sub(r"\1", text))
