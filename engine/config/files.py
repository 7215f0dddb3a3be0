"""Reads and writes arena files."""

import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from livingarena.engine.config.arena import Arena, parse_arena
from livingarena.engine.config.questions import QuestionTable, is_row
from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.paths import free_path
from livingarena.engine.text import one_line, read_text, replacing

_MOST_DOTS = 10
KEPT = "(kept in the session)"
"""The placeholder that a saved arena has for the path of a prompt, the documents or the questions."""


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ArenaError(
            f"{path} is not valid TOML: {error}.",
            "Fix that line. Text goes in straight quotes, 'single' ones if it holds a backslash; "
            "numbers are written as 1.5 and booleans as true or false.",
        ) from None


def load_arena(path: str | Path, **changes: Any) -> Arena:
    """Loads an arena file. `changes` override the file's settings, and may supply those that it lacks."""
    path = Path(path).expanduser()
    settings = read_toml(path) | changes
    if isinstance(tables := settings.get("models"), dict):
        settings["models"] = dict(entry for table in tables.items() for entry in _with_dotted_names(*table))
    if entries := settings.get("questions"):
        # In a file, a table among the questions always describes a file's columns. Marking it so keeps one
        # with a misspelt `file` key from being taken for a question.
        entries = entries if isinstance(entries, list | tuple) else [entries]
        settings["questions"] = [{"rows": None, **entry} if is_row(entry) else entry for entry in entries]
    try:
        return with_paths_from(path.parent, parse_arena(settings))
    except ArenaError as error:
        raise error.within(path) from None


def with_paths_from(folder: Path, arena: Arena) -> Arena:
    """Returns the arena with its paths resolved against `folder`, and its system prompt files read."""

    def beside(file: str) -> str:
        try:
            return str((folder / Path(file).expanduser()).resolve())
        except (RuntimeError, ValueError) as error:
            raise ArenaError(f'"{one_line(file)}" is not a valid path: {error}.', "Correct it.") from None

    def with_file_beside(entry: str | QuestionTable) -> str | QuestionTable:
        if isinstance(entry, str):
            return entry if entry == KEPT else beside(entry)
        return entry.model_copy(update={"file": entry.file and beside(entry.file)})

    models = dict(arena.models)
    for name in (*arena.names, *arena.models):
        spec = arena.spec(name)
        file, _, function = spec.model.rpartition(":")
        if spec.from_session:
            continue
        if spec.recorded or (spec.local and spec.model.lower().endswith(".gguf")):
            spec = models[name] = spec.model_copy(update={"model": beside(spec.model)})
        elif spec.kind.runs == "function" and file.endswith(".py"):
            models[name] = spec.model_copy(update={"model": f"{beside(file)}:{function}"})
        if spec.system_prompt_file:
            if not (text := read_text(Path(beside(spec.system_prompt_file))).strip()):
                raise ArenaError(f"{spec.system_prompt_file} is empty.", "Write the system prompt in it.")
            models[name] = spec.model_copy(update={"system_prompt": text, "system_prompt_file": None})
    subject = arena.subject and arena.subject.model_copy(
        update={
            "documents": tuple(path if path == KEPT else beside(path) for path in arena.subject.documents)
        }
    )
    prompts = {name: file if file == KEPT else beside(file) for name, file in arena.prompts.items()}
    questions = [with_file_beside(entry) for entry in arena.questions]
    return arena.changed(prompts=prompts, models=models, subject=subject, questions=questions)


def load_models(source: Arena | str | Path | Mapping[str, Any]) -> Arena:
    """Loads an arena only for its [models] tables and its budget, from a source that need list no players."""
    stand_ins: dict[str, Any] = {
        "players": ["sim:anyone"],
        "askers": [],
        "answerers": [],
        "questions": [],
        "judges": [],
        "self_play": True,
    }
    if isinstance(source, Arena):
        return with_paths_from(Path(), source)
    if not isinstance(source, Mapping):
        # An answerer may be defined by its name alone, as in "python:bot.py:answer".
        probe = read_toml(Path(source).expanduser()).get("answerers")
        return load_arena(source, **{"askers": ["sim:anyone"]} if probe else stand_ins)
    if source.keys() & {"players", "answerers"}:
        return load_models(parse_arena(dict(source)))
    # With documents, a simulated model's traits may name any dimension.
    settings = stand_ins | {"models": dict(source), "subject": {"documents": "."}}
    return with_paths_from(Path(), parse_arena(settings))


def _with_dotted_names(name: str, table: Any) -> Iterator[tuple[str, Any]]:
    """Yields the model tables under a name, and rejoins names that TOML split at a dot.

    To TOML, [models.llama-3.1] is a table "1" inside "llama-3". Such inner names begin with a digit.
    """
    nested = isinstance(table, dict) and name.count(".") < _MOST_DOTS
    parts = [key for key in table if key[:1].isdigit() and isinstance(table[key], dict)] if nested else []
    for key in parts:
        yield from _with_dotted_names(f"{name}.{key}", table.pop(key))
    if table or not parts:
        yield name, table


def arena_toml(arena: Arena) -> str:
    import tomli_w

    roles = ("askers", "answerers") if arena.is_probe else ("players",)
    always = arena.model_dump(include={*roles, *(["judges"] if arena.judged else []), "games", "rounds"})
    return tomli_w.dumps(always | arena.model_dump(exclude_defaults=True))


def has_comments(path: Path) -> bool:
    """Whether an arena file has comments, which saving over it would lose."""
    if not path.exists():
        return False
    text = read_text(path)
    try:
        # A marker put after each # changes the data only where the # is inside a string.
        marked = repr(tomllib.loads(text.replace("#", "#¤")))
    except tomllib.TOMLDecodeError:
        return "#" in text
    return marked.count("#¤") < text.count("#")


def save_arena(arena: Arena, path: Path) -> Path | None:
    """Writes an arena file. If the old file had comments, it is kept as a backup, whose path is returned."""
    kept = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as out:
            out.write(arena_toml(arena))
            if has_comments(path):
                kept = path.rename(free_path(lambda number: path.with_name(f"{path.name}.{number}.bak")))
    except OSError as error:
        raise file_error("write", path, error) from None
    return kept
