"""The paper's subject, which is the default: any question with a checkable answer."""

from livingarena.engine.subjects.subject import DimensionSpec, Subject

PAPER = Subject(
    (
        DimensionSpec("D1", "Quantitative Reasoning", "Maths", "mathematics, probability, statistics"),
        DimensionSpec("D2", "Code & Algorithms", "Code", "program behaviour, algorithms, data structures"),
        DimensionSpec("D3", "Natural Sciences", "Science", "physics, chemistry, biology, earth and space"),
        DimensionSpec(
            "D4", "Humanities & Social Sciences", "Humanities", "history, geography, economics, law, the arts"
        ),
        DimensionSpec("D5", "Language & Linguistics", "Language", "grammar, semantics, etymology"),
        DimensionSpec("D6", "Logic & Abstract Reasoning", "Logic", "formal logic, puzzles, constraints"),
    )
)
