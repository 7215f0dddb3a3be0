"""A list of acceptable answers, as the one gold answer that the judges see and the session saves."""

import json
from collections.abc import Sequence

_ANY_ONE = "Any one of these: "


def any_one_of(golds: Sequence[str]) -> str:
    """The gold answer for the judges, from each one that is acceptable."""
    if len(golds) == 1:
        return golds[0]
    # A semicolon inside an answer would make two answers of it.
    needs_quotes = any(";" in gold or gold.startswith("[") for gold in golds)
    return _ANY_ONE + (json.dumps(golds, ensure_ascii=False) if needs_quotes else "; ".join(golds))


def accepted_answers(gold: str) -> list[str]:
    """The answers that `any_one_of` joined, or else the gold answer alone."""
    if (listed := gold.removeprefix(_ANY_ONE)) == gold:
        return [gold]
    if not listed.startswith("["):
        return listed.split("; ")
    try:
        answers = json.loads(listed)
    except (ValueError, RecursionError):
        return [gold]
    return answers if answers and all(isinstance(answer, str) for answer in answers) else [gold]
