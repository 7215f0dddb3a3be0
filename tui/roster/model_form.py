"""The form that defines one model, and the dialogs that choose a model."""

import asyncio
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from textual import on, work
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Button, Input, Label, Static

from livingarena.engine.config.arena import Arena, explain, parse_arena
from livingarena.engine.config.models import ModelSpec
from livingarena.engine.config.presets import vendors_with_keys
from livingarena.engine.config.providers import PROVIDERS, Provider
from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.local.sources import SMOLLM
from livingarena.tui.roster import models
from livingarena.tui.roster.draft import Roster, last_roster, remember_roster
from livingarena.tui.shell.background import in_background
from livingarena.tui.shell.keys import bind
from livingarena.tui.widgets import safe
from livingarena.tui.widgets.dialogs import Choose, Dialog, FormError, Search, button
from livingarena.tui.widgets.page import Page
from livingarena.tui.widgets.user_input import amount, file_path

Named = tuple[str, ModelSpec]

_FIELDS = {
    "model": ("Model", ""),
    "name": ("Call it", "optional"),
    "base_url": ("Address", "such as http://127.0.0.1:8000/v1"),
    "api_key_env": ("Key variable", "the variable's name, never the key; optional"),
    "price_input": ("Price in", "$ per million tokens"),
    "price_output": ("Price out", "$ per million tokens"),
    "effort": ("Effort", "low, medium, high; optional"),
    "temperature": ("Temperature", "0 to 2; optional"),
    "max_tokens": ("Max tokens", "for each reply; optional"),
    "concurrency": ("Calls at once", "a ceiling; optional"),
    "timeout": ("Timeout", "in seconds; optional"),
    "system_prompt": ("System prompt", "optional"),
    "open_book": ("Open book", "yes or no: is it given the passages? Optional"),
    "headers": ("Headers", 'JSON, such as {"X-Token": "${TOKEN}"}; optional'),
    "extra_body": ("Extra body", 'JSON, such as {"top_p": 0.9}; optional'),
    "body": ("Body", '{"question": "$question"}'),
    "reply": ("Reply", "the path to the answer, such as data.answer"),
}
_AS_JSON = ("headers", "extra_body", "body")


def _fields(kind: Provider) -> list[str]:
    if kind.custom and kind.runs == "remote":
        return ["base_url", "name", "body", "reply", "headers", "concurrency", "timeout", "open_book"]
    if kind.runs == "file":
        return ["model", "name"]
    if kind.custom:
        return ["model", "name", "concurrency", "timeout", "open_book"]
    if kind.runs == "remote":
        return [key for key in _FIELDS if key not in ("body", "reply")]
    return ["model", "name", "temperature", "max_tokens", "system_prompt", "open_book"]


def _as_text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
    return safe.plain(text).replace("\n", " ").strip()


def _as_value(key: str, text: str) -> Any:
    try:
        return json.loads(text) if key in _AS_JSON and text else text or None
    except json.JSONDecodeError as error:
        label, hint = _FIELDS[key]
        raise ArenaError(
            f"{label} is not JSON: {error.msg}.", f"Write it as {hint.partition(';')[0]}."
        ) from None


async def new_model(page: Page, taken: Mapping[str, ModelSpec]) -> Named:
    """Asks for a provider and then for the model's settings. Call this in a flow."""
    keyed = vendors_with_keys()

    def choice(provider: str) -> Content:
        if about := PROVIDERS[provider].about:
            return Content.assemble(f" {provider:20}", (about, "$muted"))
        variable = PROVIDERS[provider].key_envs[0]
        key = ("✓ key set", "$success") if provider in keyed else (f"✗ {variable} is not set", "$muted")
        return Content.assemble(f" {provider:20}", key)

    def needs(provider: str) -> tuple[bool, bool]:
        lacks_key = not PROVIDERS[provider].about and provider not in keyed
        return lacks_key, provider != "sim" and provider not in keyed

    providers = [provider for provider, kind in PROVIDERS.items() if kind.runs != "person"]
    choices = [(choice(provider), provider) for provider in sorted(providers, key=needs)]
    provider = await page.ask(Choose("Where does it run?", choices))
    table: dict[str, str] = {"provider": provider}
    # One server often has several models. Its key is not carried over, since the address may be changed.
    for spec in taken.values():
        if spec.provider == provider and spec.base_url and not (spec.kind.base_url or spec.from_session):
            table["base_url"] = spec.base_url
    return await page.ask(ModelForm(table, "", taken))


def offered(arena: Arena, own_last: bool = False) -> dict[str, ModelSpec]:
    """Returns the models that the user can choose from: the arena's own first, then the other available ones.

    With `own_last`, the arena's models have no precedence, and whichever are ready to be called come first.
    """
    own = {name: arena.spec(name) for name in (*arena.names, *arena.models)}
    others = (last_roster() or Roster()).offered(simulated=False)
    return models.ready_first(others | own) if own_last else own | others | own


async def pick_model(
    page: Page, title: str, arena: Arena, leave_out: Sequence[str] = (), own_last: bool = False
) -> Named:
    """Asks for one of a session's models, one that the user has defined, or a new one.

    Call this in a flow.
    """
    roster = last_roster() or Roster()
    choices: list[tuple[Content, Named | str]] = [
        (" " + safe.fit(models.shown_name(name, spec), 48) + " " + models.readiness(spec), (name, spec))
        for name, spec in offered(arena, own_last).items()
        if name not in leave_out
    ]
    choices.insert(len(choices) if own_last else 0, (Content.styled(" Another model…", "$primary"), "new"))
    picked = await page.ask(Choose(title, choices))
    if not isinstance(picked, str):
        return picked
    name, spec = await new_model(page, {name: arena.spec(name) for name in (*arena.names, *arena.models)})
    if name not in roster.models:
        remember_roster(roster.changed(spare=roster.spare | {name: spec}))
    return name, spec


class ModelForm(Dialog[Named]):
    """A dialog that adds or edits a model. Its result is the model's name and settings."""

    AUTO_FOCUS = "Input"
    BINDINGS = [
        bind("model.list", "ctrl+l", "List models", "Ask the provider for its models' names."),
        bind("model.test", "ctrl+r", "Test", "Make one tiny call, and say what is wrong."),
    ]

    def __init__(self, table: Mapping[str, Any], name: str, taken: Iterable[str]) -> None:
        """Opens on the settings in `table`. Settings that the form does not show are kept."""
        self._provider: str = table["provider"]
        super().__init__(f"{'Edit' if name else 'Add'} a model: {self._provider}")
        self._table = dict(table)
        self._taken = set(taken) - {name}
        price = {f"price_{side}": usd for side, usd in table.get("price", {}).items()}
        own_name = name if name != f"{self._provider}:{table.get('model')}" else ""
        self._values = {key: _as_text(value) for key, value in {**table, **price, "name": own_name}.items()}

    def body(self) -> Iterable[Widget]:
        kind = PROVIDERS[self._provider]
        hints = {"model": kind.about if kind.runs == "local" else "its name at the provider"}
        if kind.custom:
            hints = {"model": "a file and a function, as in bot.py:answer", "base_url": "where to POST"}
        if kind.runs == "file":
            hints = {"model": "a table with id or question, and response"}
        if kind.base_url:
            hints |= {"base_url": kind.base_url, "api_key_env": next(iter(kind.key_envs), "optional")}
        rows = (
            Horizontal(
                Label(_FIELDS[key][0]),
                Input(self._values.get(key, ""), hints.get(key, _FIELDS[key][1]), id=key, compact=True),
                classes="field",
            )
            for key in _fields(kind)
        )
        return (VerticalScroll(*rows, Static(id="status"), FormError(), classes="form", can_focus=False),)

    def buttons(self) -> Iterable[Button]:
        if self.check_action("list", ()):
            yield button("List models (^l)", "list")
        yield button("Test (^r)", "test")
        yield button("Save (enter)", "save", main=True)
        yield from super().buttons()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        kind = PROVIDERS[self._provider]
        return not (action == "list" and (kind.custom or kind.runs == "simulated"))

    def on_mount(self) -> None:
        self._look_up_price()

    def _typed(self) -> dict[str, str]:
        return {str(field.id): field.value.strip() for field in self.query(Input)}

    def _spec(self, **instead: Any) -> ModelSpec:
        typed = self._typed()
        del typed["name"]
        usd = {side: amount(typed.pop(f"price_{side}", ""), "a price") for side in ("input", "output")}
        if list(usd.values()).count(None) == 1:
            raise ArenaError("Only one of the two prices is given.", "Give both, or neither.")
        price = None if usd["input"] is None else self._table.get("price", {}) | usd
        # A field that is untouched keeps its value, which may have lines that the field cannot hold.
        edited = {
            key: _as_value(key, text) for key, text in typed.items() if text != self._values.get(key, "")
        }
        table, runs = self._table | edited | {"price": price} | instead, PROVIDERS[self._provider].runs
        if "price_input" not in self._typed():
            table["price"] = self._table.get("price")
        if not (model := table.get("model") or "") and "model" in typed:
            raise ArenaError("The model is not named.", "Type its name, or pick it from the list.")
        file, _, function = model.rpartition(":")
        if runs == "file" or (runs == "local" and model.lower().strip("'\"").endswith(".gguf") and not file):
            table["model"] = str(file_path(model))
        elif runs == "function" and file.strip("'\"").endswith(".py"):
            table["model"] = f"{file_path(file)}:{function}"
        try:
            return ModelSpec.model_validate(table)
        except ValidationError as error:
            raise explain(error) from None

    def _say(self, status: Content | str = "", problem: ArenaError | None = None) -> None:
        text = safe.line(status, "$muted") if isinstance(status, str) else status
        self.query_one("#status", Static).update(text)
        self.query_one(FormError).show(problem)
        self.call_after_refresh(self.query_one(".form").scroll_end, animate=False)

    @on(Input.Changed, "#model")
    @work(exclusive=True, group="price")
    async def _look_up_price(self) -> None:
        if not (fields := self.query(Input).filter("#price_input, #price_output")):
            return
        try:
            listed = await asyncio.to_thread(models.price, self._spec(price=None))
        except ArenaError:
            listed = "unknown"
        sides = listed.split(" / ") if "/" in listed else [None, None]
        for field, usd in zip(fields, sides, strict=True):
            field.placeholder = "$ per million tokens" + (f"; the list price is {usd}" if usd else "")

    @on(Input.Submitted)
    @on(Button.Pressed, "#save")
    def _save(self) -> None:
        try:
            spec = self._spec()
            plain = (
                spec.model if spec.networked and not spec.kind.base_url else f"{spec.provider}:{spec.model}"
            )
            own = Path(spec.model).stem if spec.recorded else spec.model.rpartition(":")[2]
            name = self._typed()["name"] or (own if spec.kind.custom else plain)
            [name] = parse_arena(
                {"askers": ["sim:any"], "answerers": [name], "models": {name: spec}}
            ).answerers
            if name in self._taken:
                raise ArenaError(f"There is already a model called {name}.", "Call this one something else.")
        except ArenaError as error:
            self._say(problem=error)
        else:
            self.dismiss((name, spec))

    @on(Button.Pressed, "#list")
    @work(exclusive=True, group="call")
    async def action_list(self) -> None:
        from livingarena.engine.providers.catalog import list_models

        def listed(spec: ModelSpec) -> dict[str, str]:
            local = [source.repository for source in SMOLLM]
            names = local if spec.local else asyncio.run(list_models(spec))
            return {name: models.price(spec.model_copy(update={"model": name})) for name in names}

        self._say("Asking for the list…")
        try:
            prices = await in_background(listed, self._spec(model="any", price=None))
        except ArenaError as error:
            return self._say(problem=error)
        self._say("" if prices else "The provider lists no models. Type the name.")
        if prices and (name := await self.shell.ask(Catalogue(prices))):
            field = self.query_one("#model", Input)
            field.value = name
            field.focus()
        return None

    @on(Button.Pressed, "#test")
    @work(exclusive=True, group="call")
    async def action_test(self) -> None:
        self._say("Making one tiny call…")
        try:
            spec = self._spec()
        except ArenaError as error:
            return self._say(problem=error)
        found = await models.examine(spec.model, spec)
        return self._say(models.findings(found))


class Catalogue(Search[str]):
    """A dialog that searches a provider's models, and shows their prices."""

    def __init__(self, prices: Mapping[str, str]) -> None:
        super().__init__("Models, with $ per million tokens in / out")
        self._prices = prices

    def matches(self, typed: str) -> Sequence[tuple[Content, str]]:
        words = typed.casefold().split()
        return [
            (" " + safe.fit(safe.line(name), 47) + safe.fit(safe.line(price, "$muted"), 16, right=True), name)
            for name, price in self._prices.items()
            if all(word in name.casefold() for word in words)
        ]
