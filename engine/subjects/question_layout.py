"""What the user says about a table of questions, where its column names do not say enough."""

from pydantic import BaseModel


class Layout(BaseModel):
    """The user's names for the columns of a table. A column that is not named is found by its usual names."""

    question: str | None = None
    gold: str | None = None
    id: str | None = None
    dimension: str | None = None
