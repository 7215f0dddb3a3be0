"""The `file` provider, which looks up answers that a system gave earlier, and calls no model."""

import asyncio
from pathlib import Path

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.providers.base import OnProgress, OnText, Reply, Request
from livingarena.engine.providers.custom.answers import reply_of
from livingarena.engine.table_files.answers import AnswerFile, read_answers


class FileModel:
    file: AnswerFile

    def __init__(self, spec: ModelSpec) -> None:
        self.spec = spec

    async def prepare(self, on_progress: OnProgress) -> None:
        on_progress(f"Reading {Path(self.spec.model).name}", 0, 0)
        self.file = await asyncio.to_thread(read_answers, self.spec.model)

    async def preflight(self) -> Reply | None:
        return None

    async def complete(self, request: Request, on_text: OnText) -> Reply:
        rows = self.file.rows_for(request.question_ids, request.user)
        if len({row.response for row in rows}) != 1:
            return Reply(
                "unknown_model", detail=f"{self.spec.model} has no answer to a question, or differing ones"
            )
        return reply_of(rows[0].response, rows[0].contexts, None, on_text)

    async def close(self) -> None:
        """Does nothing, since the file was closed as soon as it was read."""
