"""The errors that are shown to people. Anything else is a bug."""

from typing import Literal, NamedTuple


class Action(NamedTuple):
    """A remedy that is carried out differently in each interface, which adds its own words for how."""

    kind: Literal[
        "resume",
        "replay",
        "list_sessions",
        "give_arena_file",
        "choose_column",
        "choose_answerer",
        "set_price",
    ]
    arguments: tuple[str, ...] = ()


class ArenaError(Exception):
    """Bad input: what is wrong, and what to do about it. Commands exit with 2."""

    def __init__(self, cause: str, remedy: str, action: Action | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.action = action

    def within(self, path: object) -> "ArenaError":
        return ArenaError(f"{path}: {self.cause}", self.remedy, self.action)

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def file_error(action: str, path: object, error: OSError) -> ArenaError:
    return ArenaError(
        f"Cannot {action} {path}: {error.strerror or error}.",
        "Check the path, its permissions and the free space.",
    )
