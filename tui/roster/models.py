"""Short texts about a model for the app's lists: its name, its price and whether it can be called."""

import asyncio
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from textual.content import Content

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.local.sources import download_bytes
from livingarena.engine.providers.prices import price_of
from livingarena.engine.text import megabytes
from livingarena.tui.shell.background import in_background
from livingarena.tui.widgets import safe

if TYPE_CHECKING:
    from livingarena.engine.calls.doctor import Diagnosis


def price(spec: ModelSpec) -> str:
    """Returns the dollars per million tokens, in and out. Prices load slowly, so use another thread."""
    if (tariff := price_of(spec)) is None:
        return "unknown"
    return f"{tariff.input:.4g} / {tariff.output:.4g}" if tariff.input or tariff.output else "free"


def shown_name(name: str, spec: ModelSpec) -> Content:
    """Returns the model's name, followed by its provider in a muted colour."""
    if name == f"{spec.provider}:{spec.model}" and not spec.simulated:
        owner, _, model = spec.model.rpartition("/")
        return safe.line(model or owner) + " " + safe.line(spec.provider, "$muted")
    kind = "simulated" if spec.simulated else spec.provider
    book = {None: "", True: ", open book", False: ", closed book"}[spec.open_book]
    return safe.line(name) + " " + safe.line(kind + book, "$muted")


def readiness(spec: ModelSpec) -> Content:
    """Returns a few words on what the model needs before it can be called, such as a key or a download."""
    if spec.lacks_key:
        return Content.styled("✗ no key", "$error")
    if (size := download_bytes(spec)) != 0:
        return Content.styled(f"↓ {megabytes(size) if size else 'download'}", "$warning")
    keyless = "no key needed" if spec.networked else "ready"
    return Content.styled("✓ key set" if spec.key else keyless, "$muted")


def ready_first(specs: Mapping[str, ModelSpec]) -> dict[str, ModelSpec]:
    """Sorts models by what they need: nothing, a server, a download, or a key that is not set."""

    def needs(name: str) -> tuple[bool, bool, bool]:
        spec = specs[name]
        return spec.lacks_key, download_bytes(spec) != 0, spec.networked

    return {name: specs[name] for name in sorted(specs, key=needs)}


def download_size(specs: Iterable[ModelSpec]) -> str:
    """Returns the size of the downloads that these models need, in words, or "" if they need none."""
    sizes = list({spec.model: download_bytes(spec) for spec in specs if spec.local}.values())
    known = sum(size or 0 for size in sizes)
    if None in sizes:
        return f"over {megabytes(known)}, once" if known else "a model of unknown size, once"
    return f"{megabytes(known)}, once" if known else ""


async def examine(name: str, spec: ModelSpec) -> "Diagnosis":
    """Makes a trial call to a model. It runs on a thread of its own, since loading an SDK is slow."""

    def call() -> "Diagnosis":
        from livingarena.engine.calls import doctor

        return asyncio.run(doctor.examine(name, spec))

    return await in_background(call)


def findings(found: "Diagnosis") -> Content:
    """Returns the result of a trial call as a line of text."""
    if found.problem:
        return safe.content(f"✗ {found.problem.cause} ", "$error") + safe.content(found.problem.remedy)
    replied = "" if found.seconds is None else f"✓ It replied in {found.seconds:.1f} s. "
    return Content.styled(replied, "$success") + safe.content(" ".join(found.notes))
