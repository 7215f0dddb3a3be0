"""Translates a reply's JSON schema into a llama.cpp grammar.

The runtime's own translation allows any amount of white space, which small models waste tokens on, and can
limit a field's length only by cutting it in mid-word.
"""

import json
from collections.abc import Mapping
from typing import Any

from livingarena.engine.subjects.paper import PAPER

_RULES = r"""
escape ::= "\\" ["\\nt]
char ::= [^"\\\x00-\x1f] | escape
text ::= char+
question ::= ([^"\\\x00-\x1f?\uff1f] | escape)+ [?.\uff1f\u3002]
rest-of-sentence ::= ([^"\\\x00-\x1f.] | escape | "." [0-9])* "."?
"""

SHORT_FIELDS = {"plan": 80, "verification": 200, "explanation": 600}
"""For each field of a small model's reply, the length after which it must end with its current sentence.

The lengths are in characters, and apply only with short prompts.
"""

CATEGORIES = [
    *("maths (D1)", "code (D2)", "science (D3)"),
    *("history (D4)", "geography (D4)", "arts (D4)", "language (D5)", "logic (D6)"),
]
"""The categories offered to a small judge, which knows the topics but confuses the bare codes D1 to D6."""


def grammar(schema: Mapping[str, Any], short: bool) -> str:
    """Returns a grammar that forces one line of JSON with the fields of a flat schema."""
    fields = dict(schema["properties"])
    if short and "quote" in fields:
        # With a quote to rely on, a small asker needs no plan or verification.
        fields = {name: fields[name] for name in ("quote", "question", "answer")}
    elif short and "verification" in fields:
        # A model that cannot think first works in `verification`, so the gold answer must come after that.
        fields["answer"] = fields.pop("answer")
    if short and "verdict" in fields and fields.get("category", {}).get("enum") == list(PAPER.names):
        fields["category"] = {"enum": CATEGORIES}
    # In the code game the asker traces its program in the plan, so the plan gets more room.
    limits = SHORT_FIELDS | {"plan": 500} if "program" in fields else SHORT_FIELDS
    members = [
        f"{json.dumps(f'{json.dumps(name)}: ')} {_value(name, field.get('enum'), short, limits)}"
        for name, field in fields.items()
    ]
    return 'root ::= "{" ' + ' ", " '.join(members) + ' "}"' + _RULES


def _value(name: str, choices: list[str] | None, short: bool, limits: Mapping[str, int]) -> str:
    if choices:
        return f"({' | '.join(json.dumps(json.dumps(choice)) for choice in choices)})"
    rule = "text"
    if short and name == "question":
        # End at the question mark, since what a small asker writes after it is usually the answer.
        rule = "question"
    elif short and (limit := limits.get(name)):
        # The full stop keeps a judge from ending its reasons by accident, with a quotation mark.
        last = '"."' if name == "explanation" else "char"
        rule = f"(char{{0,{limit - 1}}} {last} | char{{{limit}}} rest-of-sentence)"
    return rf'"\"" {rule} "\""'
