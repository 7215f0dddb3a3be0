"""Parses askers' questions and judges' verdicts.

A doubtful reply is reported as unreadable, never guessed at.
"""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from livingarena.engine.calls.latex import keep_latex
from livingarena.engine.rules.types import Dimension, Step, Verdict
from livingarena.engine.subjects.code import LONGEST_PROGRAM, program_in
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.subjects.passages import Passage
from livingarena.engine.subjects.subject import Subject
from livingarena.engine.text import storable

_ESCAPE = re.compile(r"\\.", re.DOTALL)
_SECOND_THOUGHT = re.compile(
    r"\b(wait|actually|correction|corrected|revised?|update|misread|oops|sorry|hm+|however|retract"
    r"|on (second|closer|reflection)|my (mistake|error)|i (was wrong|meant)|scratch that"
    r"|chang(e|ing) my|no[,.:])(?!\w)",
    re.IGNORECASE,
)
_SAYS = {
    verdict: re.compile(rf"\b(?:{words})\b", re.IGNORECASE)
    for verdict, words in {
        "VALID": r"(?<!not )valid",
        "INVALID": r"invalid|not valid",
        "CORRECT": r"(?<!the )(?<!not )(correct|right)",
        "WRONG": r"wrong|incorrect|not (correct|right)",
    }.items()
}
_OBJECT_START = re.compile(r'\{\s*"')
_LINE_END = re.compile(r"(?:[`*.\] \t\r]|<[/|][\w|]+>)*(?:\n|\Z)")
_MOST_OBJECTS = 200
_DEEPEST = 50
"""The deepest nesting allowed in a field. It is fixed, since Python's own limit differs by version."""
_HALF_ESCAPE = re.compile(r"(\\\\)|\\(?:u[0-9a-fA-F]{0,3})?\Z")
# Text that completes JSON cut off in a value, after one, before one, in a key, after a key, or after a comma.
_CLOSINGS = ('"}', "}", '""}', '":""}', ':""}', '"":""}')


def flat_schema(**fields: Sequence[str] | None) -> dict[str, Any]:
    """Builds a JSON schema of required string fields, each with its allowed values or None.

    This is the one form of schema that every vendor enforces.
    """
    return {
        "type": "object",
        "properties": {
            name: {"type": "string", **({"enum": list(values)} if values else {})}
            for name, values in fields.items()
        },
        "required": list(fields),
        "additionalProperties": False,
    }


@cache
def question_schema(subject: Subject, fields: tuple[str, ...] = ()) -> dict[str, Any]:
    """Returns the JSON schema of an asker's reply with these fields, by default those of the subject."""
    choices = {"category": subject.categories}
    return flat_schema(**{name: choices.get(name) for name in fields or subject.traits.asker_fields})


def _verdicts(step: Step, may_decline: bool) -> tuple[Verdict, ...]:
    """Returns the verdicts that a judge may give in this step, with the approving one first."""
    if step == "validate":
        return "VALID", "INVALID"
    return ("CORRECT", "WRONG", "DECLINED") if may_decline else ("CORRECT", "WRONG")


@cache
def vote_schema(step: Step, subject: Subject, may_decline: bool = False, others: int = 0) -> dict[str, Any]:
    """Returns the JSON schema of a vote. `others` is how many passages of other documents the judge sees."""
    category = {"category": subject.categories} if step == "validate" and subject.categories else {}
    conflict = {"conflict": ("none", *map(str, range(1, others + 1)))} if others else {}
    return flat_schema(explanation=None, **category, **conflict, verdict=_verdicts(step, may_decline))


_REPLY_ALONE_VERDICTS = ("ANSWERED", "DECLINED")
REPLY_ALONE_SCHEMA = flat_schema(explanation=None, verdict=_REPLY_ALONE_VERDICTS)
"""The JSON schema of a vote on whether a reply answered or declined, by a judge that sees only the reply.

It is used for questions that have no answer, since a small judge will not call a reply WRONG if it sounds
true.
"""


class Unreadable(Exception):
    """Raised when a reply cannot be parsed. The message is shown to the model, which is asked again."""


class AskerReply(NamedTuple):
    plan: str
    category: str
    question: str
    gold: str
    verification: str


class Vote(NamedTuple):
    verdict: Verdict
    category: Dimension | None
    explanation: str
    conflict: Passage | None = None
    """The passage of another document that answers the question differently, if the judge named one."""


class _JsonObject(dict[str, Any]):
    """A parsed JSON object whose keys are in lower case. `pairs` keeps the keys as they were written."""

    def __init__(self, pairs: list[tuple[str, Any]]) -> None:
        self.pairs = pairs
        for key, value in pairs:
            key = key.strip().lower()
            # A key that is given twice with different values is ambiguous, so it becomes None.
            self[key] = value if self.get(key, value) == value else None


class _Number(str):
    """A JSON number kept as the text that was written, so that a gold answer of 2.50 does not become 2.5."""


_DECODER = json.JSONDecoder(
    strict=False, object_pairs_hook=_JsonObject, parse_float=_Number, parse_int=_Number
)


def _objects(text: str) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """Yields the start, the end and the fields of each outermost JSON object in a text."""
    end = 0
    for _ in range(_MOST_OBJECTS):
        if not (found := _OBJECT_START.search(text, end)):
            return
        try:
            fields, end = _DECODER.raw_decode(text, found.start())
        except (ValueError, RecursionError):
            end = found.end()
        else:
            yield found.start(), end, fields


def json_spans(text: str) -> list[tuple[int, int]]:
    """Returns the start and end of each JSON object in a text, even one with escapes that JSON does not
    allow.
    """
    return [(start, end) for start, end, _ in _objects(_ESCAPE.sub("__", text))]


def _text(value: Any) -> str:
    """Returns a JSON value as stripped text, which is empty for null or for a value nested too deeply."""
    if value is None:
        return ""
    if _is_too_deep(value):
        return ""
    return storable(str(value) if isinstance(value, str) else _written(value)).strip()


def _is_too_deep(value: Any, levels: int = _DEEPEST) -> bool:
    if isinstance(value, _JsonObject):
        value = [inner for _, inner in value.pairs]
    if not isinstance(value, list):
        return False
    return levels == 0 or any(_is_too_deep(inner, levels - 1) for inner in value)


def _written(value: Any) -> str:
    """Writes a parsed value back as JSON, since the brackets and quotes of a gold answer are part of it."""
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, _JsonObject):
        return "{" + ", ".join(f"{_written(key)}: {_written(inner)}" for key, inner in value.pairs) + "}"
    return value if isinstance(value, _Number) else json.dumps(value, ensure_ascii=False)


def own_object(text: str, key: str, quotable: str = "") -> tuple[dict[str, Any], str]:
    """Finds the JSON object with `key` in a model's reply, and returns its fields and the text after it.

    An object that the model merely quoted from `quotable` is skipped. Raises `Unreadable` if there is no such
    object, or if several disagree.
    """
    # Programs get no LaTeX repair: in code, `\nu` or `\neq` may well be a newline and then "u" or "eq".
    text = text.strip() if key == "program" else keep_latex(text.strip())
    found = [(start, end, fields) for start, end, fields in _objects(text) if key in fields]
    if not found:
        raise Unreadable(f'it holds no JSON object with the key "{key}"')
    start, end, fields = found[0]
    around = re.sub(r"```\w*", "", text[:start] + text[end:]).strip()
    if not around or not (quotable or _OBJECT_START.search(around)):
        return fields, text[end:]
    quoted = [fields for _, _, fields in _objects(keep_latex(quotable))]
    own = [(start, end, fields) for start, end, fields in found if fields not in quoted]
    # An object in mid-sentence may be an example, so it is never taken as the reply. It may also be a
    # correction, so it must not disagree with the reply.
    final = [(end, fields) for _, end, fields in own if _LINE_END.match(text, end)]
    if not final or len({_text(fields[key]).upper() for _, _, fields in own}) > 1:
        raise Unreadable(f'it is not clear which "{key}" is your own')
    end, fields = final[-1]
    return fields, text[end:]


def fields_so_far(text: str) -> dict[str, str]:
    """Parses the fields of a JSON reply that is still streaming. Use this for display, never for scoring."""
    if not (found := _OBJECT_START.search(text)):
        return {}
    head = _HALF_ESCAPE.sub(lambda cut: cut[1] or "", text[found.start() :])
    head = head if '"program"' in head else keep_latex(head)
    for closing in _CLOSINGS:
        with suppress(ValueError, RecursionError):
            return {key: _text(value) for key, value in _DECODER.raw_decode(head + closing)[0].items()}
    return {}


def read_fields(text: str, names: Sequence[str], required: Sequence[str]) -> dict[str, str]:
    """Parses the named fields of an asker's reply, whose JSON is found by the first required field."""
    fields, after = own_object(text, required[0])
    if re.search(rf'"({required[0]}|answer)"\s*:', after):
        raise Unreadable("it goes on to change the question or its answer")
    for key in required:
        if not _text(fields.get(key)):
            raise Unreadable(f'"{key}" is missing or empty')
    texts = {name: _text(fields.get(name)) for name in names}
    if "answer" in texts and isinstance(gold := fields.get("answer"), str):
        # Spaces may be the very point, as in a program's exact output.
        texts["answer"] = storable(str(gold)).strip("\r\n")
    return texts


def read_question(text: str) -> AskerReply:
    names = ("plan", "category", "question", "answer", "verification")
    return AskerReply(*read_fields(text, names, ("question", "answer")).values())


def read_program(text: str) -> AskerReply:
    """Parses an asker's reply in the code game. The result's `question` is the program's source alone."""
    fields, after = own_object(text, "program")
    if re.search(r'"(program|answer)"\s*:', after):
        raise Unreadable("it goes on to change the program or its answer")
    for key in ("program", "answer"):
        if not _text(fields.get(key)):
            raise Unreadable(f'"{key}" is missing or empty')
    if not isinstance(fields["program"], str) or not isinstance(fields["answer"], str):
        raise Unreadable('"program" and "answer" must each be a string')
    if len(program := program_in(_text(fields["program"]))) > LONGEST_PROGRAM:
        raise Unreadable(f'"program" is longer than {LONGEST_PROGRAM:,} characters')
    return AskerReply(_text(fields.get("plan")), "", program, _text(fields["answer"]), "")


def read_choice(fields: dict[str, Any], key: str, allowed: Sequence[str]) -> int:
    """Returns the index in `allowed` of the field's value. The whole value must match, in any case."""
    value = _text(fields.get(key)).upper()
    for index, choice in enumerate(allowed):
        if value == choice.upper():
            return index
    raise Unreadable(f'"{key}" must be exactly one of {", ".join(allowed)}')


def read_vote(
    step: Step,
    text: str,
    prompt: str,
    subject: Subject = PAPER,
    may_decline: bool = False,
    others: Sequence[Passage] = (),
) -> Vote:
    """Parses a judge's reply.

    `prompt` is the message that the judge was given, which it may quote. `others` are the passages of other
    documents that the prompt showed.
    """
    word = text.strip().strip('*."`').upper()
    allowed = _verdicts(step, may_decline)
    fields, after = ({"verdict": word}, "") if word in allowed else own_object(text, "verdict", prompt)
    verdict = allowed[read_choice(fields, "verdict", allowed)]
    other = allowed[1] if verdict == allowed[0] else allowed[0]
    keys = list(fields)
    later = " ".join(_text(fields[key]) for key in keys[keys.index("verdict") + 1 :])
    second_verdict = any(
        "verdict" in key and _text(fields[key]).upper() in {*allowed} - {verdict} for key in keys
    )
    takes_back = _SECOND_THOUGHT.search(later) and _SAYS[other].search(later)
    if second_verdict or takes_back or _SECOND_THOUGHT.search(after) or _SAYS[other].search(after):
        raise Unreadable("it goes on to question its own verdict")
    named = step == "validate" and subject.categories
    category = _dimension(subject, _text(fields.get("category"))) if named else None
    if named and verdict == "VALID" and category is None:
        raise Unreadable(f'"category" must be exactly one of {", ".join(subject.names)}')
    explanation = _text(fields.get("explanation"))
    if conflict := _conflict(fields, verdict, others):
        return Vote("INVALID", category, f"{conflict.source} answers it differently. {explanation}", conflict)
    return Vote(verdict, category, explanation)


def read_reply_alone_vote(text: str, prompt: str) -> Vote:
    """Parses a judge's vote on whether a reply answered or declined a question that has no answer.

    The vote is in `REPLY_ALONE_SCHEMA`. A reply that gave an answer is WRONG.
    """
    fields, _ = own_object(text, "verdict", prompt)
    answered = _REPLY_ALONE_VERDICTS[read_choice(fields, "verdict", _REPLY_ALONE_VERDICTS)] == "ANSWERED"
    return Vote("WRONG" if answered else "DECLINED", None, _text(fields.get("explanation")))


def _conflict(fields: dict[str, Any], verdict: Verdict, others: Sequence[Passage]) -> Passage | None:
    """Returns the other passage that a judge says conflicts, by its number or else by its document's name."""
    if "conflict" in fields:
        number = re.fullmatch(r"(?:other )?(?:passage )?(\d)", _text(fields["conflict"]), re.IGNORECASE)
        if not (number and others and int(number[1])):
            return None
        if int(number[1]) > len(others):
            raise Unreadable('"conflict" must be "none" or the number of one of the other passages')
        return others[int(number[1]) - 1]
    explanation = _text(fields.get("explanation")) if verdict == "INVALID" else ""
    for other in others:
        if re.search(rf"(?<![\w/-]){re.escape(other.document)}(?!\w)", explanation):
            return other
    return None


def _dimension(subject: Subject, category: str) -> Dimension | None:
    """Returns the subject's dimension (topic) that a judge's `category` names, or None unless just one."""
    category = unicodedata.normalize("NFC", category).casefold()
    named = [
        dimension.name
        for dimension in subject.dimensions
        if category in (dimension.name.casefold(), dimension.title.casefold())
    ]
    named = named or [
        name for name in subject.names if re.search(rf"(?<!\w){re.escape(name.casefold())}(?!\w)", category)
    ]
    return named[0] if len(named) == 1 else None
