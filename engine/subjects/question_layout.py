"""The user's settings for a table of questions whose column names do not say enough."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator

from livingarena.engine.subjects.multiple_choice import GoldForm


def _one_or_more(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


_Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_more)]


class Layout(BaseModel):
    """The user's names for the columns of a table. A column that is not named is found by its usual names."""

    question: _Names = ()
    """The columns that are sent, in this order, with an empty line between them."""
    gold: str | None = None
    id: str | None = None
    dimension: str | None = None
    choices: _Names = ()
    """One column that holds a list of options, or a column for each option."""
    gold_is: GoldForm | None = None
    several: Literal["all", "any"] = "all"
    """Whether a reply must choose all the options that a gold answer lists, or any one of them."""
    ignore: _Names = ()
    """The columns that have no part in the question, whatever they are called."""
    sheet: str | None = None
    encoding: str | None = None
