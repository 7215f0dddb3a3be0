"""Resolves a local model's name to a file or a repository, with no network use and no slow import."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import ArenaError
from livingarena.engine.extras import require
from livingarena.engine.paths import models_dir
from livingarena.engine.text import one_line


@dataclass(frozen=True, slots=True)
class SmolLM:
    """A SmolLM model, which is published as safetensors and converted to GGUF after download."""

    repository: str
    download_bytes: int
    quantisation: Literal["Q4_0", "Q8_0"]
    converted_bytes: int


SMOLLM = (
    SmolLM("HuggingFaceTB/SmolLM3-3B", 6_167_501_701, "Q4_0", 1_870_000_000),
    SmolLM("HuggingFaceTB/SmolLM2-1.7B-Instruct", 3_424_887_180, "Q4_0", 1_020_000_000),
    # These two small models keep 8 bits, since 4 would cost them much of the little that they know.
    SmolLM("HuggingFaceTB/SmolLM2-360M-Instruct", 725_784_078, "Q8_0", 390_000_000),
    SmolLM("HuggingFaceTB/SmolLM2-135M-Instruct", 271_169_733, "Q8_0", 150_000_000),
)

_REPOSITORY = re.compile(
    r"(?:(?:https://)?(?:huggingface|hf)\.co/)?(\w[\w.-]*/\w[\w.-]*)/?(?::([\w.-]+))?", re.ASCII
)


@dataclass(frozen=True, slots=True)
class Repository:
    """A model's repository on Hugging Face, and its place in the user's cache."""

    name: str
    tag: str = ""
    """Which of the repository's GGUF files to use: a quantisation such as Q8_0, or a file's name."""

    @property
    def smollm(self) -> SmolLM | None:
        return next((model for model in SMOLLM if model.repository == self.name and not self.tag), None)

    @property
    def folder(self) -> Path:
        """The model's folder in the cache. It exists only once the model is complete."""
        return models_dir() / "--".join(filter(None, [*self.name.split("/"), self.tag])).lower()

    @property
    def partial(self) -> Path:
        """The folder for a download or conversion that has not finished."""
        return models_dir() / "partial" / self.folder.name

    def cached(self) -> Path | None:
        """Returns the cached file to load (the first, if there are shards), or None if there is none."""
        return min(self.folder.glob("*.gguf"), default=None)


def source_of(model: str) -> Path | Repository:
    found = _REPOSITORY.fullmatch(model)
    if model.lower().endswith(".gguf") and not (found and found[2]):
        return Path(model).expanduser()
    name, tag = (found[1], found[2] or "") if found else (model, "")
    for smollm in SMOLLM:
        if name.lower() in (smollm.repository.lower(), smollm.repository.partition("/")[2].lower()):
            return Repository(smollm.repository, tag)
    if found:
        return Repository(name, tag)
    raise ArenaError(
        f'"{one_line(model)}" is neither a .gguf file nor a Hugging Face repository.',
        f"Give the path of a GGUF file, or owner/name, as in local:{SMOLLM[0].repository}.",
    )


def checked_source(model: str) -> Path | Repository:
    """Resolves a model's name, and raises `ArenaError` for any fault that shows without the network."""
    source = source_of(model)
    require("local", f"Running the local model {one_line(model)}")
    if isinstance(source, Path):
        try:
            with source.open("rb") as file:
                magic = file.read(4)
        except OSError as error:
            raise ArenaError(
                f"Cannot read the model file {source}: {error.strerror}.", "Check its path."
            ) from None
        if magic != b"GGUF":
            raise ArenaError(f"{source} is not a GGUF file.", "Download it again, or name another file.")
    return source


def download_bytes(spec: ModelSpec) -> int | None:
    """Returns the bytes still to download for a model, or None if only Hugging Face can tell."""
    if not spec.local:
        return 0
    try:
        source = source_of(spec.model)
    except ArenaError:
        return None
    if isinstance(source, Path) or source.cached():
        return 0
    if source.smollm is None:
        return None
    fetched = sum(file.stat().st_size for file in source.partial.glob("*/download/*"))
    return max(0, source.smollm.download_bytes - fetched)
