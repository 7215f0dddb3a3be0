"""LaTeX as readable text. What is not understood stays as written: a guess could change its sense."""

import re
from collections import deque
from functools import cache, lru_cache
from typing import Any

MATHS = re.compile(
    r"\$\$(.{1,2000}?)\$\$|(?<![^\s*])\\\[(.{1,2000}?)\\\]|(?<![^\s*(/–-])\\\((.{1,500}?)\\\)"
    r"|(?<![\w\\$])\$(?=[^\s$])([^$\n`]{1,300}?)(?<=[^\s\\])\$(?![\w$({])"
    r"|(\\boxed\{(?:[^{}]|\{[^{}]{0,200}\}){1,300}\})",
    re.DOTALL,
)
_NO_FORMULA = re.compile(r"[A-Za-z]{3}|^\d.*(?:[^\w)!]$|[ (][A-Za-z]{2})|[-/:,;]$")
_FACTOR = re.compile(r"[\w(^]|\\(?!right|cdot|times|[a-z]eq?|approx)\w")
_REGEX_ESCAPE = re.compile(r"(?<!\\)\\[dswb]\b")
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|.", re.DOTALL)
_SCRIPTS = {
    "^": dict(zip("0123456789+-=()nikxT∘′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ⁿⁱᵏˣᵀ°′*", strict=True)),
    "_": dict(zip("0123456789+-=()nijk", "₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₙᵢⱼₖ", strict=True)),
}
_WRAPPERS = {"text", "textbf", "textit", "texttt", "mathrm", "mathbf", "mathit", "operatorname", "boxed"}
_WORDS = {"sin", "cos", "tan", "log", "ln", "exp", "lim", "min", "max", "gcd", "det", "deg", "arg"}
_FIXED = {
    **dict.fromkeys(("left", "right", "big", "Big", "displaystyle", "limits", "!"), ""),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad"), " "),
    **{sign: sign for sign in "{}%$&#_"},
    "\\": "; ",
    "|": "‖",
    "bmod": "mod",
    "mod": "mod",
    "ne": "≠",
    "lor": "∨",
    "land": "∧",
    "implies": "⇒",
    "iff": "⇔",
}
_DEEPEST = 30


def readable(found: re.Match[str]) -> str | None:
    """Converts a LaTeX formula that `MATHS` matched to plain text. None if it looks like money or code."""
    source = found[found.lastindex or 0].strip()
    doubtful = found[0][0] == "$" and not re.search(r"[\\^]|_[{\d]", source)
    if (doubtful and _NO_FORMULA.search(source)) or _REGEX_ESCAPE.search(source):
        return None
    return " ".join(_sequence(deque(_TOKEN.findall(source)), 0).split())


def _sequence(tokens: deque[str], depth: int) -> str:
    parts = []
    while tokens and (tokens[0] != "}" or depth == 0):
        if tokens[0] == "{":
            inner = _argument(tokens, depth)
            parts.append(inner if inner in (",", "") else f"{{{inner}}}")
        else:
            parts.append(_item(tokens, depth))
    return "".join(parts)


def _argument(tokens: deque[str], depth: int) -> str:
    while tokens and tokens[0] == " ":
        tokens.popleft()
    if not tokens or depth > _DEEPEST:
        rest = "".join(tokens)
        tokens.clear()
        return rest
    if tokens[0] != "{":
        return _item(tokens, depth + 1)
    tokens.popleft()
    inner = _sequence(tokens, depth + 1)
    if tokens:
        tokens.popleft()
    return inner


def _item(tokens: deque[str], depth: int) -> str:
    token = tokens.popleft()
    if token in _SCRIPTS:
        script, small = _argument(tokens, depth).strip(), _SCRIPTS[token]
        if all(character in small for character in script.replace(" ", "")):
            return "".join(small[character] for character in script.replace(" ", ""))
        return token + (script if len(script) == 1 else f"({script})")
    name = token[1:]
    if not name:
        return token
    if name in ("frac", "dfrac", "tfrac"):
        fraction = f"{_grouped(_argument(tokens, depth))}/{_grouped(_argument(tokens, depth))}"
        # A factor that follows would otherwise read as a part of the denominator.
        following = "".join(list(tokens)[:2]).strip()
        return f"({fraction})" if _FACTOR.match(following) else fraction
    if name == "sqrt" and tokens and tokens[0] != "[":
        return f"√{_grouped(_argument(tokens, depth))}"
    if name == "binom":
        return f"C({_argument(tokens, depth)}, {_argument(tokens, depth)})"
    if name == "pmod":
        return f"(mod {_argument(tokens, depth)})"
    if name in _WRAPPERS:
        return _argument(tokens, depth)
    if name in _WORDS:
        return name
    if name in ("mathbb", "mathcal"):
        letters = _argument(tokens, depth)
        return (letters.isalpha() and _symbol(f"{token}{{{letters}}}")) or letters
    return _FIXED[name] if name in _FIXED else _symbol(token) or token


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\d.]+|\w[²³]?|√\w|\w+!", text := text.strip()) else f"({text})"


@lru_cache(1024)
def _symbol(command: str) -> str:
    """Returns the character for a LaTeX command, or "" if the command takes arguments or is unknown."""
    if "{" in command:
        return str(symbols().latex_to_text(command))
    spec = symbols().latex_context.get_macro_spec(command[1:])
    text = spec and spec.simplify_repl
    return text if isinstance(text, str) and len(text) == 1 else ""


@cache
def symbols() -> Any:
    from pylatexenc.latex2text import LatexNodes2Text

    return LatexNodes2Text()
