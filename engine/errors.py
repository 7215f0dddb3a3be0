"""The errors that are shown to users. Any other exception is a bug."""

from typing import Literal, NamedTuple


class Action(NamedTuple):
    """A remedy that each interface words for itself, such as a command to type or a key to press."""

    kind: Literal[
        "resume",
        "replay",
        "list_sessions",
        "give_arena_file",
        "choose_column",
        "choose_answerer",
        "choose_replacement",
        "set_price",
    ]
    arguments: tuple[str, ...] = ()


class ArenaError(Exception):
    """An error in the user's input, with its cause and its remedy. It makes a command exit with code 2."""

    def __init__(self, cause: str, remedy: str, action: Action | None = None) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy
        self.action = action

    def within(self, path: object) -> "ArenaError":
        """Returns a copy of this error whose cause begins with the path of the file at fault."""
        return ArenaError(f"{path}: {self.cause}", self.remedy, self.action)

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def file_error(action: str, path: object, error: OSError) -> ArenaError:
    return ArenaError(
        f"Cannot {action} {path}: {error.strerror or error}.",
        "Check the path, its permissions and the free space.",
    )
