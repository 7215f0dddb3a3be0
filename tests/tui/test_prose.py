"""How a model's text is shown."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from livingarena.tui.widgets import prose, safe


def shown(text, kind="prose"):
    return "\n".join(line.plain for line in prose.lines(text, kind, 200))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (r"Let $x^2 + y_1 \le \pi$.", "Let x² + y₁ ≤ π."),
        (r"\(\frac{a+b}{2c}\)", "(a+b)/(2c)"),
        (r"$\frac{1}{2}x$", "(1/2)x"),
        (r"$\frac{1}{2} + \frac34$", "1/2 + 3/4"),
        (r"$\left(\frac{1}{2}\right)^{n+1}$", "(1/2)ⁿ⁺¹"),
        (r"$2^{a+b}$", "2^(a+b)"),
        (r"$\sqrt{x+1} \cdot \sqrt{2}$", "√(x+1) · √2"),
        (r"$\binom{5}{2} \equiv 1 \pmod{9}$", "C(5, 2) ≡ 1 (mod 9)"),
        (r"$x \in \mathbb{R}$, $50\%$ of $1{,}000$", "x ∈ ℝ, 50% of 1,000"),
        (r"So \boxed{42}.", "So 42."),
        ("$$\n\\alpha \\times 3\n$$", "  α × 3"),
        (r"$\overline{3}$ and $\mystery{x}$", r"\overline{3} and \mystery{x}"),
        (r"$a \not= b$", r"a \not= b"),
        (r"$\lfloor x \rfloor$", "⌊ x ⌋"),
        ("**Final answer:** `f(x)`", "Final answer: f(x)"),
    ],
)
def test_formulas_are_readable_and_keep_their_sense(written, read):
    assert shown(written) == read
    assert shown(written, "plain") == written


@pytest.mark.parametrize(
    "text",
    [
        "It costs $5 and sells for $10.",
        "Between $5-$10, or $3/$4, or 5$ and 6$.",
        "Pay $1,000 (US$) now.",
        "echo $HOME/$USER $a$b $(date)$x $$ and then $$",
        "2**3**4 and f(**a, **b) and x ** 2 ** y",
        r"re.match(r'\(a+\)', s) or '\[x\]'",
        r"the pattern \(\d+\) matches",
        "    y = $x_1$ ** 2",
        "xs[i] + ys[b] [/]",
    ],
)
def test_money_and_code_are_left_alone(text):
    assert shown(text) == text


def test_code_is_highlighted_and_otherwise_untouched():
    code = "def f(x):\n\n    return '$x^2$ **b**'"
    lines = list(prose.lines(f"Run `$a^2$`:\n```python\n{code}\n```\nWell?", "prose", 80))
    assert [line.plain for line in lines] == [
        "Run $a^2$:",
        *(f"│ {each}" for each in code.split("\n")),
        "Well?",
    ]
    assert [lines[1].plain[span.start : span.end] for span in lines[1].spans if span.style == "$accent"] == [
        "def"
    ]


_PIECES = ["$", "$$", "\\(", "\\)", "\\frac", "\\sqrt", "{", "}", "^", "_", "`", "```", "**", "\n", " "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*_PIECES, "a", "語", "\x1b", "\t", "[/]", "\\"]), max_size=60).map("".join))
def test_any_text_fits_its_width_and_holds_no_escape(text):
    for line in prose.lines(text, "prose", 20):
        assert line.rstrip().cell_length <= 20 and line.plain.isprintable()


def test_a_long_name_keeps_its_end():
    assert safe.name("checkpoint-of-friday-0042 (sim)", 16).plain == "checkpoint…(sim)"
    assert safe.name("模型" * 20 + "-0042", 16).cell_length <= 16


def test_a_long_reply_keeps_its_end_in_a_round_and_in_a_dialog():
    reply = "and so on\n" * 5000 + "Final answer: 42"
    assert list(prose.lines(reply, "prose", 80))[-1].plain == "Final answer: 42"
    assert safe.content(reply).plain.endswith("Final answer: 42")


def test_a_markdown_table_is_drawn_and_loses_no_word():
    table = "| Step | Value |\n|---|--:|\n| **one** more | 12 |\n"
    assert [line.plain for line in prose.lines(table, "prose", 40)] == [
        "Step     │ Value",
        "─────────┼──────",
        "one more │    12",
    ]
    assert "more" in "".join(line.plain for line in prose.lines(table, "prose", 13))
    assert "extra" in "".join(line.plain for line in prose.lines(table + "| a | b | extra |", "prose", 40))
