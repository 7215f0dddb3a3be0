"""Finds a reasoning effort that a model accepts.

A refused level gives way to the nearest that still thinks.
"""

import re
from collections.abc import Iterable

from livingarena.engine.providers.remote.wording import any_of

LEVELS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
"""The levels of reasoning effort, cheapest first."""
EFFORT_REFUSED = "The model cannot run at the effort that is set"

# If a refusal lists no levels, only these may be tried above the user's, since no default is cheaper.
_LOWEST = ("minimal", "low")
_LEVEL = re.compile(rf"\b(?:{'|'.join(LEVELS)})\b")
_SWITCHED_ON = re.compile(r"\b(?:default|auto|enabled)\b")
"""The value that turns thinking on, for a server that has a switch and no levels."""
_LIST = any_of(
    r"\b(supported|valid|allowed|accepted|available) (\w+ )?(values|levels|efforts|options)|supported:",
    r"one of|(must|should) be|expected|only supports|supports only|\buse\b",
)
_ABOUT_VALUE = any_of(
    r"invalid(?!.request|.param)|unsupported.value|disabl|mandatory|turn\w* (\w+ )?off|only works in thinking"
)


class Effort:
    """The effort setting for one model, adjusted as its server refuses levels."""

    def __init__(self, wanted: str | None) -> None:
        self.wanted = wanted
        self.level = wanted
        """The level that is sent, or None if the setting is left out."""
        self.off = "disabled"
        """The value of Anthropic's `thinking.type` that is sent for the level "none"."""
        self._untried = list(LEVELS)
        self._reasons = False

    def restrict(self, levels: Iterable[str]) -> str | None:
        """Limits the effort to the levels that an API has.

        Returns a note if the user's level had to change.
        """
        self._untried = [level for level in LEVELS if level in levels]
        if self.level not in LEVELS or self.level in self._untried:
            return None
        return self._move(self._untried)

    def refused(self, sent: str, words: str) -> str | None:
        """Adjusts the effort after the level `sent` was refused with the message `words`.

        Returns a note on what the next call will do differently, or None if there is nothing left to try.
        """
        if sent == "none" and "between_tools" in words and "disabled" in words:
            self.off = "between_tools"
            return "Turned thinking off with between_tools"
        start = _LIST.search(words)
        offered = words[start.end() :] if start else ""
        listed = set(_LEVEL.findall(offered)) - {sent}
        if not (listed or re.search(rf"\b{re.escape(sent)}\b", words) or _ABOUT_VALUE.search(words)):
            return self._drop()
        if self.wanted not in LEVELS:
            return None
        if listed == {"none"} and (on := _SWITCHED_ON.search(offered)) and on[0] != sent:
            self.level = on[0]
            return f'Used effort "{self.level}" for "{self.wanted}": the model only turns thinking on or off'
        self._untried = [
            level for level in self._untried if level != sent and (level in listed or not listed)
        ]
        if listed:
            return self._move(self._untried)
        return self._move(
            [level for level in self._untried if self._costs_no_more(level) or level in _LOWEST]
        )

    def saw_reasoning(self) -> str:
        """Restores the effort setting, which had been left out, after the model proved to reason anyway.

        Returns a note that the reply was discarded, since it used the model's default effort. The next call
        sends the setting again, so that the server's refusal stops the model.
        """
        self._reasons, self.level = True, self.wanted
        return "Discarded a reply: the model reasoned at its default effort, not at the effort that is set."

    def _drop(self) -> str | None:
        if self._reasons:
            return None
        self.level = None
        return "Dropped effort, since the model has no such setting"

    def _costs_no_more(self, level: str) -> bool:
        return LEVELS.index(level) <= LEVELS.index(self.wanted or LEVELS[0])

    def _move(self, levels: list[str]) -> str | None:
        # A model that was told to think would be another model with its thinking off.
        levels = [level for level in levels if level != "none" or self.wanted == "none"]
        if not levels:
            return None
        self.level = next((level for level in reversed(levels) if self._costs_no_more(level)), levels[0])
        return f'Used effort "{self.level}", the nearest to "{self.wanted}" that the model may accept'
