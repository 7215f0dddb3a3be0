"""The `Arena` settings model, with its validation and the messages for mistakes in it."""

import math
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from livingarena.engine.config.arena_kinds import PROBE, TOURNAMENT, ArenaKind
from livingarena.engine.config.models import (
    Amount,
    AmountOrInf,
    AnyCase,
    Count,
    ModelSpec,
    Price,
    Settings,
    function_name,
)
from livingarena.engine.config.providers import PROVIDERS
from livingarena.engine.config.questions import QuestionEntries, QuestionTable
from livingarena.engine.config.subject import SubjectSettings
from livingarena.engine.config.traits import Traits
from livingarena.engine.errors import ArenaError
from livingarena.engine.rules.kind_dealing import NEW_PROBE_KINDS, SMALL_MODEL_KINDS
from livingarena.engine.subjects.code import CODE
from livingarena.engine.subjects.kinds import KINDS, SubjectKind
from livingarena.engine.subjects.paper import PAPER
from livingarena.engine.text import guess, one_line, printable

MAX_PLAYERS = 200
MAX_ANSWERERS = 50
MAX_JUDGES = 15
MAX_ROUNDS = 100
MAX_GAMES = 100_000
_NOT_KEYS = ("[key]", "[path]", "[table]")
"""The markers that pydantic adds to the location of an error, which are not keys in the user's file."""

Pace = Literal["standard", "fast", "thrifty"]
PromptName = Literal["questioner", "answerer", "judge_validate", "judge_answer"]


def tidy_name(name: str) -> str:
    """Normalises a model's name: its spaces, its accents, and the case of its provider."""
    name = unicodedata.normalize("NFC", name.strip())
    provider, colon, model = name.partition(":")
    provider = provider.strip().lower()
    return f"{provider}:{model.strip()}" if colon and provider in PROVIDERS else name


def _checked_name(name: str) -> str:
    if not name or name != printable(name, 500) or "\n" in name:
        raise ValueError("should be a name of one line, up to 500 characters")
    return tidy_name(name)


Name = Annotated[str, AfterValidator(_checked_name)]


class Arena(Settings):
    """The settings of a session: the models that take part, the subject, and how much is played."""

    # JSON has no number for an infinite budget.
    model_config = ConfigDict(ser_json_inf_nan="strings")

    players: tuple[Name, ...] = Field((), max_length=MAX_PLAYERS)
    askers: tuple[Name, ...] = Field((), max_length=MAX_PLAYERS)
    answerers: tuple[Name, ...] = Field((), max_length=MAX_ANSWERERS)
    """The models that only answer. With `askers` or `questions`, in place of `players`, they make a probe."""
    questions: QuestionEntries = ()
    retired: tuple[Name, ...] = ()
    """The models that keep their results but are no longer called. Arena files do not set this."""
    judges: tuple[Name, ...] = Field((), max_length=MAX_JUDGES)
    """The panel of judges. If it is empty, the default panel is chosen when a session starts."""
    games: Count = Field(4, ge=1)
    rounds: Count = Field(10, ge=1, le=MAX_ROUNDS)
    seed: Count = 0
    self_play: bool = False
    budget: AmountOrInf | None = None
    """The most dollars that the session may cost.

    With None, each run stops at twice the top of its estimate, and `inf` means no limit at all.
    """
    pace: Annotated[Pace, AnyCase] = "standard"
    pairing: Annotated[Literal["round-robin", "adaptive"], AnyCase] = "round-robin"
    max_games: Count | None = Field(None, ge=1, le=MAX_GAMES)
    tolerance: Amount = 100.0
    """The difference in rating points within which adaptive pairing does not try to order players."""
    rank_by: Annotated[Literal["strength", "elo"], AnyCase] = "strength"
    """The rating that decides a tournament's order, ranks and tiers."""
    matches_at_once: Count | None = Field(None, ge=1)
    retries: Count = Field(7, ge=0, le=1000)
    prompts: dict[PromptName, str] = Field(default_factory=dict)
    """The path of each file that replaces a built-in prompt, by the prompt's name."""
    subject: SubjectSettings | None = None
    models: dict[Name, ModelSpec] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _named_callables(cls, settings: Any) -> Any:
        """Replaces each callable among the answerers with its name, and defines a python model for it."""
        keys = ("players", "askers", "judges") if isinstance(settings, dict) else ()
        lists = [settings[key] for key in keys if isinstance(settings.get(key), list | tuple)]
        if any(callable(entry) for entries in lists for entry in entries):
            raise ArenaError(
                "A callable can only answer.", "List it in answerers, with askers in place of players."
            )
        listed = settings.get("answerers") if isinstance(settings, dict) else None
        if not (isinstance(listed, list | tuple) and any(map(callable, listed))):
            return settings
        names = [function_name(entry) if callable(entry) else entry for entry in listed]
        models = {name: entry for name, entry in zip(names, listed, strict=True) if callable(entry)}
        if len(models) < sum(1 for entry in listed if callable(entry)):
            raise ArenaError(
                "Two callables among the answerers have the same name.",
                'Name them, as in answerers=["old", "new"], models={"old": first, "new": second}.',
            )
        return settings | {"answerers": names, "models": models | settings.get("models", {})}

    @model_validator(mode="after")
    def _playable(self) -> "Arena":
        for name in self.names:
            self.spec(name)
        for role in ("players", "askers", "answerers"):
            if twice := [name for name, times in Counter(getattr(self, role)).items() if times > 1]:
                own = "; to have it play itself, set self_play = true" if role == "players" else ""
                raise ArenaError(f"{twice[0]} is listed twice in {role}.", f"List it once{own}.")
        if self.askers or self.answerers or self.questions:
            self._check_probe()
        elif len(self.players) < (1 if self.self_play else 2):
            raise ArenaError(
                f"A game needs two players, and players lists {'one' if self.players else 'none'}.",
                "Add another model to players.",
            )
        for name in (*self.players, *self.askers, *self.judges):
            if self.spec(name).kind.custom:
                raise ArenaError(
                    f"{name} is your own system, which can only answer.",
                    "Make it a probe: list it in answerers, with askers in place of players.",
                )
        self._check_traits()
        self._check_kinds()
        if self.judges and len(self.judges) % 2 == 0:
            raise ArenaError(
                f"A panel of {len(self.judges)} judges is even, so a grade could tie.",
                "List an odd number of judges, such as 1 or 3.",
            )
        if self.max_games and self.pairing != "adaptive":
            raise ArenaError(
                "max_games only limits adaptive pairing.",
                'Set pairing = "adaptive", or remove max_games and set games.',
            )
        if self.total_games > MAX_GAMES:
            raise ArenaError(
                f"These settings make {self.total_games:,} games, over the limit of {MAX_GAMES:,}.",
                "Lower games, or list fewer players.",
            )
        return self

    def _check_probe(self) -> None:
        if self.players:
            raise ArenaError(
                "An arena has players, or else answerers with askers or questions.",
                "Remove players to make it a probe, and list the models in answerers.",
            )
        if not self.answerers:
            raise ArenaError("A probe needs answerers.", 'List them, as in answerers = ["provider:model"].')
        if not (self.askers or self.questions):
            raise ArenaError(
                "A probe needs askers or questions.",
                'Write askers = ["provider:model"], or questions = ["gold.csv"].',
            )
        if self.self_play or self.pairing == "adaptive":
            key = "self_play" if self.self_play else "pairing"
            raise ArenaError(f"A probe takes no {key}: each asker plays each answerer.", f"Remove {key}.")
        if self.rank_by == "elo":
            raise ArenaError("A probe is ranked by accuracy, and has no Elo.", "Remove rank_by.")

    def _check_kinds(self) -> None:
        if not (kinds := self.subject.kinds if self.subject else ()):
            return
        if "reworded" in kinds and not self.is_probe:
            raise ArenaError(
                "A reworded question is compared with its original, so every model must answer both.",
                'Remove "reworded" from subject.kinds, or make the arena a probe.',
            )
        small = {
            name for name in self.names if name not in self.retired and self.spec(name).wants_short_prompts
        }
        hard = [kind for kind in kinds if kind not in SMALL_MODEL_KINDS]
        askers = [name for name in self.askers or self.players if name not in self.retired]
        unable = [name for name in self.judges if name in small] or (askers if small >= set(askers) else [])
        if hard and unable:
            raise ArenaError(
                f"{unable[0]} gets the short prompts for small models, which have no {hard[0]} questions.",
                f'Remove "{hard[0]}" from subject.kinds, or set short_prompts = false for that model.',
            )
        if "direct" not in kinds and (unable := [name for name in askers if name in small]):
            raise ArenaError(
                f"{unable[0]} gets the short prompts for small models, which need direct questions too.",
                'Add "direct" to subject.kinds.',
            )

    def with_default_kinds(self) -> "Arena":
        """The arena as a new session saves it. A session that saved no kinds asks only direct questions."""
        if not (self.askers and self.subject and self.subject.documents) or self.subject.kinds:
            return self
        return self.changed(subject=self.subject.model_copy(update={"kinds": NEW_PROBE_KINDS}))

    def _check_traits(self) -> None:
        """Checks the dimensions named in simulated models' traits, unless files supply the dimensions."""
        if self.questions or (self.subject and self.subject.documents and not self.subject.dimensions):
            return
        known = (self.subject and tuple(self.subject.dimensions)) or (PAPER if self.judged else CODE).names
        for name, spec in self.models.items():
            for trait in ("weak_spots", "habits") if spec.traits else ():
                if unknown := [
                    dimension for dimension in getattr(spec.traits, trait) or () if dimension not in known
                ]:
                    where = f"models.{name}.traits.{trait}.{one_line(unknown[0])}"
                    raise ArenaError(
                        f"{where} should be one of {', '.join(known)}.",
                        "Correct it and try again.",
                    )

    @property
    def is_probe(self) -> bool:
        return bool(self.answerers)

    @property
    def kind(self) -> ArenaKind:
        return PROBE if self.is_probe else TOURNAMENT

    @property
    def ranked(self) -> tuple[str, ...]:
        """The models that answer questions, and so appear in the standings."""
        return self.answerers or self.players

    @property
    def in_matches(self) -> tuple[str, ...]:
        """Every model that asks or answers, without duplicates."""
        return tuple(dict.fromkeys((*self.ranked, *self.askers)))

    @property
    def names(self) -> tuple[str, ...]:
        """Every model that asks, answers or judges, without duplicates."""
        return tuple(dict.fromkeys((*self.in_matches, *self.judges)))

    @property
    def active(self) -> tuple[str, ...]:
        """The models in `names` that are still called: all but the retired ones that do not judge."""
        return tuple(name for name in self.names if name not in self.retired or name in self.judges)

    @property
    def in_play(self) -> "Arena":
        """A copy without the retired models, for planning. It is not validated, as one player may be left."""
        if not self.retired:
            return self
        roles = ("players", "askers", "answerers")
        left = {
            role: tuple(name for name in getattr(self, role) if name not in self.retired) for role in roles
        }
        return self.model_copy(update=left)

    @property
    def subject_kind(self) -> SubjectKind:
        return self.subject.kind if self.subject else "paper"

    @property
    def judged(self) -> bool:
        """Whether the subject needs judges. If it does not, any that are listed are ignored."""
        return KINDS[self.subject_kind].judged

    def book_note(self, names: Sequence[str]) -> str:
        """Returns a warning if some of these answerers get a question's passage and some do not, or ""."""
        reading = [self.short_names[name] for name in names if self.spec(name).reads_book]
        closed = [self.short_names[name] for name in names if not self.spec(name).reads_book]
        if not (self.subject_kind == "documents" and reading and closed):
            return ""
        return (
            f"Open-book and closed-book answerers are compared here. {', '.join(reading)} got each "
            f"question's passage, among others, and {', '.join(closed)} got the question alone."
        )

    @property
    def budget_usd(self) -> float | None:
        """The budget in dollars, or None if it is unset or infinite."""
        return None if self.budget == math.inf else self.budget

    @property
    def rated_games(self) -> int:
        """The number of games between different players. With adaptive pairing, it is an upper limit."""
        size = len(self.players)
        return self.max_games or self.games * size * (size - 1) // 2

    @property
    def total_games(self) -> int:
        """The number of games to play, including self-play. In a probe, it is the number of matches."""
        if self.is_probe:
            return self.games * len(self.askers) * len(self.answerers)
        return self.rated_games + (self.games * len(self.players) if self.self_play else 0)

    @property
    def simulated(self) -> bool:
        return any(self.spec(name).simulated for name in self.names)

    def spec(self, name: str) -> ModelSpec:
        """Returns the settings of a model that has a [models] table or is named as provider:model."""
        if name in self.models:
            return self.models[name]
        provider, _, model = name.partition(":")
        kind = PROVIDERS.get(provider)
        if kind and kind.runs == "remote" and not kind.base_url:
            raise ArenaError(
                f"{name} has no address.", "Define it in a [models.NAME] table, with its base_url."
            )
        if kind and model:
            try:
                return named_spec(name)
            except ValidationError as error:
                raise explain(error) from None
        if model:
            raise ArenaError(
                f'Unknown provider "{one_line(provider)}" in "{one_line(name)}".',
                f"{guess(provider, PROVIDERS)}The providers are {', '.join(PROVIDERS)}.",
            )
        raise ArenaError(
            f'Unknown model "{one_line(name)}".',
            f"{guess(name, self.models)}Write provider:model, such as openai:gpt-5.5, "
            "or define it in a [models.NAME] table.",
        )

    def label(self, name: str) -> str:
        """Returns a model's display name: its short name, with marks such as "(retired)" or "(sim)"."""
        return self._labels.get(name, name)

    @cached_property
    def _labels(self) -> dict[str, str]:
        mixed, labels = self.book_note(self.ranked), {}
        for name, short in self.short_names.items():
            spec = self.spec(name)
            marks = (
                ["open book" if spec.reads_book else "closed book"] if mixed and name in self.ranked else []
            )
            marks += ["retired"] if name in self.retired and name not in self.judges else []
            # This mark goes last, since a name that is shortened for display keeps its end.
            marks += ["sim"] if spec.simulated else []
            labels[name] = f"{short} ({', '.join(marks)})" if marks else short
        return labels

    @cached_property
    def short_names(self) -> dict[str, str]:
        """Each model's name without its provider, unless that would be ambiguous or the user
        chose the name.
        """
        names = dict.fromkeys((*self.names, *self.models))
        specs = {name: self.spec(name) for name in names}
        chosen = {name for name in self.models if name != f"{specs[name].provider}:{specs[name].model}"}
        short = {name: name if name in chosen else specs[name].model.rpartition("/")[2] for name in names}
        times = Counter(short.values())
        return {name: text if text and times[text] == 1 else name for name, text in short.items()}

    def changed(self, **changes: Any) -> "Arena":
        """Returns a validated copy with some settings changed."""
        return parse_arena(self.model_dump() | changes)


@lru_cache(4096)
def named_spec(name: str) -> ModelSpec:
    """Returns the default settings for a name of the form provider:model."""
    provider, _, model = name.partition(":")
    return ModelSpec(provider=provider, model=model)


def parse_arena(settings: dict[str, Any]) -> Arena:
    try:
        return Arena.model_validate(settings)
    except ValidationError as error:
        raise explain(error) from None


def explain(error: ValidationError) -> ArenaError:
    """Converts pydantic's validation error into one message with a cause and a remedy."""
    # A misspelt key also makes the right key missing, and the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [part for part in fault["loc"] if isinstance(part, str) and part not in _NOT_KEYS]
    where = one_line(".".join(path)) or "The model"
    match fault["type"]:
        case "extra_forbidden":
            return ArenaError(f'Unknown key "{where}".', _known_keys(fault, error.title))
        case "missing":
            return ArenaError(f'The key "{where}" is missing.', "Add it.")
        case "tuple_type":
            return ArenaError(f"{where} should be a list.", f'Write {where} = ["first", "second"].')
        case "model_type" if path == ["subject"]:
            remedy = 'Write subject = "code", or [subject] and under it about = "...".'
            return ArenaError('subject should be a table, or "code".', remedy)
        case "too_long":
            limit = fault.get("ctx", {})["max_length"]
            return ArenaError(f"{where} is over the limit of {limit} models.", "List fewer.")
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ").removeprefix("String ")
    return ArenaError(f"{where} {problem}.", "Correct it and try again.")


def _known_keys(fault: ErrorDetails, title: str) -> str:
    *table, key = map(str, fault["loc"])
    if key.lower() in ("api_key", "key", "token"):
        return (
            "Keys are never read from a file. Put the key in an environment variable, and set api_key_env "
            "to that variable's name."
        )
    if table and "[table]" not in table and key in Arena.model_fields:
        return f"Move {key} above the first [table] of the file."
    tables: dict[str, type[BaseModel]] = {
        "price": Price,
        "traits": Traits,
        "subject": SubjectSettings,
        "[table]": QuestionTable,
    }
    inner = tables.get(table[-1]) if table else None
    fields = (inner or (Arena if title == "Arena" and not table else ModelSpec)).model_fields
    keys = [name for name in fields if name not in ("function", "from_session", "retired", "built_in")]
    return f"{guess(key, keys)}The keys here are {', '.join(keys)}."
