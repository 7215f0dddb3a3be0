"""What the user's own systems have in common."""

from livingarena.engine.providers.base import MAX_REPLY_CHARS, OnText, Reply, Request


class Questions:
    """A system is tried out with a question that it has answered, since it may know no other kind."""

    def __init__(self) -> None:
        self.answered = ""

    def text_of(self, request: Request) -> str:
        return (self.answered or "Hello, can you help me?") if request.purpose == "check" else request.user

    def reply(self, question: str, answer: object, on_text: OnText) -> Reply | None:
        """None if `answer` is not text, a number or nothing."""
        if not isinstance(answer, str | int | float | None):
            return None
        if (text := "" if answer is None else str(answer)).strip():
            self.answered = question
            on_text(text[:MAX_REPLY_CHARS], False)
        return Reply("truncated" if len(text) > MAX_REPLY_CHARS else "complete", text[:MAX_REPLY_CHARS])
