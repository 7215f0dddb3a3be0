"""The paper's subject, which is the default: any question with a checkable answer."""

from livingarena.engine.subjects.subject import DimensionSpec, Subject

PAPER = Subject(
    (
        DimensionSpec("D1", "Quantitative Reasoning", "Maths"),
        DimensionSpec("D2", "Code & Algorithms", "Code"),
        DimensionSpec("D3", "Natural Sciences", "Science"),
        DimensionSpec("D4", "Humanities & Social Sciences", "Humanities"),
        DimensionSpec("D5", "Language & Linguistics", "Language"),
        DimensionSpec("D6", "Logic & Abstract Reasoning", "Logic"),
    )
)
