"""Checks and fills in what a user may add to a model's requests: headers, a query, and body fields.

A session saves these as written. So a key must be written as ${NAME}, which is filled in only for a call.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl

_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_PLACEHOLDER = re.compile(rf"{_VARIABLE.pattern}|\$(question|uuid)\b")
_SECRET_FIELD = r"api.?key|secret|passw(or)?d|authori[sz]ation|credential|(access|auth|bearer).?token"
_SECRET_NAME = re.compile(
    rf"{_SECRET_FIELD}|cookie|(^|[-_])(token|key|auth|sig|signature)$|^code$", re.IGNORECASE
)
_SECRET_VALUE = re.compile(r"(Bearer|Basic) \S+$|sk[-_]\S{6,}$|AIza\S{16,}$")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OF_THE_CONNECTION = {"host", "content-length", "transfer-encoding", "connection", "content-encoding"}

_REFUSED = {
    "the arena sets it": "model models messages input contents prompt system instructions systeminstruction "
    "stream streamoptions",
    "it would defeat the budget; set max_tokens": "maxtokens maxcompletiontokens maxoutputtokens "
    "maxnewtokens npredict numpredict",
    "it would cost more than the budget counts": "n bestof candidatecount plugins websearchoptions "
    "searchparameters fallbacks previousresponseid conversation cachedcontent",
    "the reply could not be read": "responseformat format outputformat responsemimetype responseschema "
    "responsejsonschema jsonschema grammar guidedjson guidedregex guidedchoice guidedgrammar "
    "structuredoutputs tools toolchoice functions mcpservers background echo stop stopsequences ignoreeos",
    "judges must run at 0; use the model's own temperature setting": "temperature",
}
_WHY_REFUSED = {name: why for why, names in _REFUSED.items() for name in names.split()}
_CHANGES_THE_PRICE = {"servicetier", "speed", "inferencegeo"}
_HOLDS_SETTINGS = {"generationconfig", "options", "text", "outputconfig", "extrabody"}
"""The nested tables of `extra_body` in which the refused names mean the same as at the top level."""


def texts(value: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """Yields each string inside a JSON value, with the name of the field that holds it."""
    if isinstance(value, str):
        yield name, value
    elif isinstance(value, Mapping | list):
        fields = value.items() if isinstance(value, Mapping) else ((name, item) for item in value)
        for key, inner in fields:
            yield from texts(inner, key)


def variables(value: Any) -> list[str]:
    return [name for _, text in texts(value) for name in _VARIABLE.findall(text)]


def secret_variables(value: Any) -> list[str]:
    """Returns the ${NAME} variables that fill a field or header whose name suggests a secret."""
    return [name for field, text in texts(value) if _SECRET_NAME.search(field) for name in variables(text)]


def filled(value: Any, question: str = "$question", uuid: str = "$uuid") -> Any:
    """Returns a JSON value with ${NAME}, $question and $uuid filled in.

    It takes one pass, so that a placeholder inside a question's text is left alone.
    """
    if isinstance(value, str):
        own = {"question": question, "uuid": uuid}
        return _PLACEHOLDER.sub(
            lambda found: os.environ.get(found[1], "").strip() if found[1] else own[found[2]], value
        )
    if isinstance(value, Mapping):
        return {key: filled(part, question, uuid) for key, part in value.items()}
    return [filled(part, question, uuid) for part in value] if isinstance(value, list) else value


def _refuse_key(name: str, value: str, is_secret: object) -> None:
    if value and (is_secret or _SECRET_VALUE.match(value)) and not _VARIABLE.search(value):
        raise ValueError(
            f"is saved in the session, and {name} looks like a key; put it in an environment variable, and "
            "write ${NAME} in its place"
        )


def check_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise ValueError("should have names without spaces, and values of one line in ASCII")
        if name.lower() in _OF_THE_CONNECTION:
            raise ValueError(f"cannot set {name}, which belongs to the connection")
        _refuse_key(name, value, _SECRET_NAME.search(name))


def check_query(query: str) -> None:
    for name, value in parse_qsl(query):
        _refuse_key(name, value, _SECRET_NAME.search(name))


def check_body(body: Any) -> None:
    for name, value in texts(body):
        _refuse_key(name, value, re.search(_SECRET_FIELD, name, re.IGNORECASE))


def check_extra_body(fields: Mapping[str, Any], priced: bool) -> None:
    for name, value in fields.items():
        plain = re.sub(r"[^a-z]", "", name.lower())
        if why := _WHY_REFUSED.get(plain):
            raise ValueError(f"cannot have {name} in extra_body, since {why}")
        if plain in _CHANGES_THE_PRICE and not priced:
            raise ValueError(f"needs a price, since {name} in extra_body changes the list price")
        if plain in _HOLDS_SETTINGS and isinstance(value, Mapping):
            check_extra_body(value, priced)


def merged(body: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    """Merges `extra` into a request's body. Nested tables are merged too, so they keep their other fields."""
    both = {
        key for key, value in extra.items() if isinstance(value, dict) and isinstance(body.get(key), dict)
    }
    return {**body, **extra, **{key: merged(body[key], extra[key]) for key in both}}
