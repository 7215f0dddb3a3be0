"""What the user's own systems have in common."""

from livingarena.engine.providers.base import MAX_REPLY_CHARS, OnText, Reply


def reply_of(answer: str | float | None, on_text: OnText) -> Reply:
    text = "" if answer is None else str(answer)
    on_text(text[:MAX_REPLY_CHARS], False)
    return Reply("truncated" if len(text) > MAX_REPLY_CHARS else "complete", text[:MAX_REPLY_CHARS])
