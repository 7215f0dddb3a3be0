"""Downloads a model from Hugging Face into the user's cache.

The bytes are fetched here because the hub's own downloader restarts a file after an interruption.
"""

import hashlib
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath
from time import sleep
from typing import NamedTuple

import httpx2
import huggingface_hub
from filelock import FileLock, Timeout
from huggingface_hub import errors
from huggingface_hub.utils import build_hf_headers, hf_raise_for_status  # type: ignore[attr-defined]

from livingarena.engine.errors import ArenaError, file_error
from livingarena.engine.paths import models_dir
from livingarena.engine.providers.base import OnProgress
from livingarena.engine.providers.local.convert import convert, is_input
from livingarena.engine.providers.local.sources import Repository
from livingarena.engine.text import one_line

PREFERRED = ("Q4_K_M", "Q4_0", "Q5_K_M", "Q8_0")
_SHARD = re.compile(r"-\d{5}-of-\d{5}(?=\.gguf$)")
_TIMEOUT = 60
_TRIES = 4


class RemoteFile(NamedTuple):
    name: str
    url: str
    size: int
    sha256: str | None


def fetch(repository: Repository, on_progress: OnProgress) -> Path:
    """Downloads the model if need be, resuming an interrupted download, and returns the path of its file."""
    try:
        repository.partial.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(f"{repository.partial}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            on_progress(f"Waiting for another download of {repository.name}", 0, 0)
            lock.acquire()
        try:
            return repository.cached() or _fetch(repository, on_progress)
        finally:
            lock.release()
    except (httpx2.HTTPError, errors.OfflineModeIsEnabled, errors.HFValidationError) as error:
        raise _explain(repository, error) from None
    except OSError as error:
        raise file_error("write to", models_dir(), error) from None


def choose_gguf(repository: Repository, names: Sequence[str]) -> list[str]:
    """Picks the GGUF file, or all its shards, with the requested quantisation or else a preferred one."""
    models: dict[str, list[str]] = {}
    for name in sorted(names):
        if name.endswith(".gguf") and "mmproj" not in name.lower():
            models.setdefault(_SHARD.sub("", name), []).append(name)
    if not models:
        raise ArenaError(
            f"{repository.name} holds no GGUF file.",
            "Name a repository that does; its name usually ends in -GGUF.",
        )
    for tag in [repository.tag.removesuffix(".gguf")] if repository.tag else PREFERRED:
        ending = re.compile(rf"(^|[-./_]){re.escape(tag)}\.gguf$", re.IGNORECASE)
        if matching := [name for name in models if ending.search(name)]:
            return models[min(matching, key=len)]
    if len(models) == 1 and not repository.tag:
        return models.popitem()[1]
    offered = one_line(", ".join(PurePosixPath(name).name for name in models), 600)
    raise ArenaError(
        f"{repository.name} has no {repository.tag or ' or '.join(PREFERRED)} file.",
        f"Write {repository.name}:FILE, with one of {offered}.",
    )


def _fetch(repository: Repository, on_progress: OnProgress) -> Path:
    smollm = repository.smollm
    label = repository.name.partition("/")[2]
    # SmolLM is public, so no token is sent: an expired one would be refused even so.
    token = False if smollm else None
    on_progress(f"Looking up {label}", 0, 0)
    info = huggingface_hub.HfApi().model_info(repository.name, token=token, timeout=_TIMEOUT)
    names = [sibling.rfilename for sibling in info.siblings or ()]
    names = list(filter(is_input, names)) if smollm else choose_gguf(repository, names)
    remotes = [_look_up(repository, name, info.sha, token) for name in names]

    work = _work_folder(repository, remotes)
    download = work / "download"
    total = sum(remote.size for remote in remotes)
    _check_space(label, work, total + (smollm.converted_bytes if smollm else 0))
    headers = build_hf_headers(token=token) | {"Accept-Encoding": "identity"}
    before = 0

    def report(done: int) -> None:
        on_progress(f"Downloading {label}", before + done, total)

    for remote in remotes:
        _download(remote, download, headers, report)
        before += remote.size

    finished = download
    if smollm:
        finished = work / "converted"
        finished.mkdir(exist_ok=True)
        convert(
            download,
            finished / f"{label}-{smollm.quantisation}.gguf",
            smollm.quantisation,
            lambda done, total: on_progress(f"Converting {label}", done, total),
        )
    first = min(finished.glob("*.gguf")).name
    # The folder is there already if someone deleted only the model in it.
    shutil.rmtree(repository.folder, ignore_errors=True)
    finished.replace(repository.folder)
    shutil.rmtree(repository.partial)
    return repository.folder / first


def _look_up(repository: Repository, name: str, commit: str | None, token: bool | None) -> RemoteFile:
    url = huggingface_hub.hf_hub_url(repository.name, name, revision=commit)
    found = huggingface_hub.get_hf_file_metadata(url, token=token, timeout=_TIMEOUT)
    if found.size is None:
        raise httpx2.RemoteProtocolError(f"no size was given for {name}")
    # A large file's ETag is its SHA-256.
    sha256 = found.etag if re.fullmatch(r"[0-9a-f]{64}", found.etag or "") else None
    # The name comes from the hub, so it is cleaned to keep the file inside our folder.
    return RemoteFile(re.sub(r"[^\w.-]", "_", PurePosixPath(name).name), url, found.size, sha256)


def _work_folder(repository: Repository, remotes: Sequence[RemoteFile]) -> Path:
    """Returns the folder for a download. It is named by the files' digests, so two versions never mix."""
    contents = repr([(remote.name, remote.size, remote.sha256) for remote in remotes])
    work = repository.partial / hashlib.sha256(contents.encode()).hexdigest()[:12]
    if not work.exists():
        shutil.rmtree(repository.partial, ignore_errors=True)
    (work / "download").mkdir(parents=True, exist_ok=True)
    return work


def _check_space(label: str, work: Path, total: int) -> None:
    needed = total - sum(file.stat().st_size for file in work.glob("*/*"))
    if needed > (free := shutil.disk_usage(work).free):
        raise ArenaError(
            f"{label} needs {needed / 1e9:.1f} GB of disk space, and {models_dir()} has {free / 1e9:.1f} GB.",
            "Free some space, or set LIVINGARENA_HOME to a folder on a larger disk.",
        )


def _download(
    remote: RemoteFile, folder: Path, headers: dict[str, str], report: Callable[[int], None]
) -> None:
    path, part = folder / remote.name, folder / f"{remote.name}.part"
    if path.exists():
        return
    part.touch()
    tries = 0
    while (before := part.stat().st_size) < remote.size:
        try:
            _append(remote, part, headers, report)
        except httpx2.TransportError:
            tries = 0 if part.stat().st_size > before else tries + 1
            if tries == _TRIES:
                raise
            sleep(tries)
    with part.open("rb") as file:
        intact = remote.sha256 in (None, hashlib.file_digest(file, "sha256").hexdigest())
    if not intact:
        part.unlink()
        raise ArenaError(f"{remote.name} arrived damaged: its checksum is wrong.", "Try again.")
    part.replace(path)


def _append(remote: RemoteFile, part: Path, headers: dict[str, str], report: Callable[[int], None]) -> None:
    if have := part.stat().st_size:
        headers = headers | {"Range": f"bytes={have}-"}
    with huggingface_hub.get_session().stream("GET", remote.url, headers=headers, timeout=_TIMEOUT) as reply:
        hf_raise_for_status(reply)
        # A server may ignore the range and send it all.
        with part.open("ab" if reply.status_code == 206 else "wb") as file:
            for chunk in reply.iter_bytes():
                file.write(chunk)
                report(file.tell())
            if file.tell() < remote.size:
                raise httpx2.RemoteProtocolError(f"{remote.name} ended early")


def _explain(repository: Repository, error: Exception) -> ArenaError:
    status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else None
    if isinstance(error, errors.GatedRepoError):
        return ArenaError(
            f"{repository.name} is gated, so it needs a Hugging Face login.",
            "Accept its terms on its Hugging Face page, and set HF_TOKEN.",
        )
    if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
        return ArenaError(
            f"Hugging Face has no repository {repository.name} that you may read.",
            "Check the spelling; for a private one, set HF_TOKEN.",
        )
    why = f"HTTP {status}" if status else one_line(str(error)).rstrip(".")
    return ArenaError(
        f"Cannot download {repository.name}: {why}.",
        "Check the network and try again; the download will go on from where it stopped.",
    )
