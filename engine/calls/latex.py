r"""Repairs LaTeX inside JSON.

Models often forget to double a backslash, so that `\frac` would parse as a form feed and "rac".
"""

import re

_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[a-zA-Z]+|.)", re.DOTALL)
_MATHS = re.compile(
    r"\$\$.{0,400}?\$\$|\$[^\s$][^$\"]{0,200}?(?<=\S)(?<!\\[nt])\$(?!\w)|\\\(.{0,200}?\\\)|\\\[.{0,400}?\\\]"
)

# LaTeX commands that start like the escapes \n, \r or \t, and whose other letters are not a word.
_COMMANDS = re.compile(
    r"nabla|natural|nicefrac|ncong|n[ew]arrow|newline|newcommand|noindent|nolimits|nonumber|normalsize|notin|notag"
    r"|n[gl]eq(?:q|slant)?|ngtr|n(?:prec|succ)eq|nsu[bp]seteqq?|nshort(?:mid|parallel)|n[vV][dD]ash"
    r"|n(?:[lL]eft|[rR]ight|[lL]eftright)arrow|ntriangle(?:left|right)(?:eq)?|neg(?:med|thick|thin)space"
    r"|rangle|rbrace|rbrack|rceil|ref|restriction|rfloor|rgroup|rhd|rho|right[a-z]*|risingdotseq|rm|root"
    r"|rrbracket|rtimes|rule|r[vV]ert"
    r"|text(?:bf|it|md|rm|sc|sf|sl|tt|up|style|degree|color|normal|backslash|mu|celsius|su(?:b|per)script)"
    r"|toprule|tbinom|tfrac|therefore|theta|thick(?:approx|sim)|thinspace|tilde|times|triangle[a-z]*"
    r"|twohead(?:left|right)arrow"
)
# LaTeX commands that could also be an escape and then ordinary text: `\ni = 0`, `\nmid = 3`, `x\to\tx`.
_DOUBTFUL = re.compile(
    r"ne|neg|neq|ni|not|nu|norm|n(?:approx|equiv|exists|less|mid|parallel|prec|sim|su[bp]set|succ)"
    r"|rank|tag|tanh?|tau|text|tiny|to|top|tr|tt"
)
# A real newline: the letters after it are followed by what follows a variable or a list's letter.
_NEW_LINE = re.compile(r"\\n(?!u)[a-z]+(?: ?[-+]?=|[).:,])")
# The operands of a relation in plain text: a number, a symbol or a bracket, but not a word or a full stop.
_OPERAND_BEFORE = re.compile(r"(?:[\d)\]}|=+*/]|(?<![A-Za-z'])(?:[A-Za-z]|[A-Z]{2,3})|\\t[a-z]+) \Z")
_OPERAND_AFTER = re.compile(r" ?(?:[-\d(\[|]|\\(?!n)|(?:[A-Za-z]|[A-Z]{2,3})(?![A-Za-z']))")
_BASE_OF_INDEX = re.compile(r"[^\W_][_^]|[)\]}][_^]")
_END_OF_CELL = re.compile(r'\\[nrt]|["=]| [-+]?=')


def keep_latex(raw: str) -> str:
    """Returns JSON text with the backslash of each LaTeX command doubled.

    Real JSON escapes are left alone.
    """
    if "\\" not in raw:
        return raw
    words = {found[1] for found in _ESCAPE.finditer(raw)}
    careless = any(map(_is_surely_command, words))
    has_tabs = any(
        word[0] == "t" and not (_COMMANDS.fullmatch(word) or _DOUBTFUL.fullmatch(word)) for word in words
    )
    # If the model doubles some backslashes and has nowhere clearly forgotten to, trust its doubtful escapes.
    careful = "\\" in words and not careless
    if not (careless or any(map(_DOUBTFUL.fullmatch, words))):
        return raw
    maths = [found.span() for found in _MATHS.finditer(raw)]

    def is_command(found: re.Match[str]) -> bool:
        word, at = found[1], found.start()
        if not _DOUBTFUL.fullmatch(word):
            return _is_surely_command(word)
        before, after = raw[at - 1 : at], raw[found.end() : found.end() + 5]
        in_maths = any(start < at < end for start, end in maths)
        if careful:
            return in_maths and before == " " and not _NEW_LINE.match(raw, at)
        if after.startswith(("{", "\\frac")) or _BASE_OF_INDEX.fullmatch(raw[at - 2 : at]):
            return True
        if word == "not" and (after.startswith("=") or (careless and re.match(r"\\[^n]", after))):
            return True
        if _NEW_LINE.match(raw, at) or raw[at - 2 : at] in ("\\n", "\\t"):
            return False
        # Display maths that is set on lines of its own also ends with a newline.
        if any(start + 2 == at and raw[end - 4 : end - 2] == "\\n" for start, end in maths):
            return False
        if in_maths:
            return True
        if word[0] == "n" and not careless:
            return before == " " and _is_in_formula(found)
        if before == " ":
            return word == "tau" or not after.startswith(" =")
        return word[0] == "t" and word != "text" and not (has_tabs or _END_OF_CELL.match(after))

    return _ESCAPE.sub(lambda found: f"\\{found[0]}" if is_command(found) else found[0], raw)


def _is_in_formula(found: re.Match[str]) -> bool:
    """Whether a match such as `\\neq` is a LaTeX command, and not a JSON newline followed by letters.

    It is taken for LaTeX if it stands beside the operands that the command needs.
    """
    raw, word, at = found.string, found[1], found.start()
    left = bool(_OPERAND_BEFORE.search(raw[max(at - 12, 0) : at]))
    right = bool(_OPERAND_AFTER.match(raw, found.end()))
    if word == "nu":
        return left and not raw.startswith((" =", "\\n", " \\n"), found.end())
    if word == "neq":
        return left or right
    return right and (left or word in ("neg", "nexists"))


def _is_surely_command(word: str) -> bool:
    """Whether a backslash before `word` can only be LaTeX, and not a JSON escape that the model meant."""
    if word in '"\\/' or re.fullmatch("u[0-9a-fA-F]{4}", word):
        return False
    return word[0] not in "nrt" or bool(_COMMANDS.fullmatch(word))
