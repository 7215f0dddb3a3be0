"""The optional parameters that a server may refuse, and the record of which ones each model has refused."""

import re
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from livingarena.engine.providers.base import Reply, Request
from livingarena.engine.providers.remote.caps import CAP_NAMES, Caps
from livingarena.engine.providers.remote.effort import EFFORT_REFUSED, Effort
from livingarena.engine.providers.remote.faults import FIREWALL_STATUSES, Refused
from livingarena.engine.providers.remote.wording import BRIEF_LIMIT, TOO_LONG

Feature = Literal[
    "temperature",
    "schema",
    "json_mode",
    "summary",
    "effort",
    "thinking",
    "no_thinking",
    "max_tokens",
    "stream_usage",
    "system",
    "nonce",
    "cache",
    "cache_options",
    "store",
]


class Quirk(NamedTuple):
    """How to recognise the refusal of one feature, and what to tell the user when it is dropped."""

    named: str
    """A regular expression for the words by which a refusal names the feature."""
    change: str = ""
    """The note for the user.

    It is empty for the effort settings, which `Effort` adjusts in place of dropping.
    """


_FORMAT = (
    r"response.?format|text\.format|output_config\.format|output.format|response.?mime|json.(mode|object)"
)
QUIRKS: dict[Feature, Quirk] = {
    "temperature": Quirk(r"temperature", "Dropped temperature, so the model runs at its default"),
    "schema": Quirk(rf"{_FORMAT}|schema|structured.output|grammar|guided", "Dropped the JSON schema"),
    "json_mode": Quirk(_FORMAT, "Dropped JSON mode"),
    "summary": Quirk(
        r"reasoning.summar|include.?thoughts|'reasoning'|thinking(?!.level)",
        "Stopped asking for its thinking",
    ),
    "effort": Quirk(
        r"effort|'reasoning'|(thinking|reasoning|think).?(level|value)|(valid|supported) levels"
        r"|support (thinking|reasoning)|(thinking|reasoning) (is|cannot|can't)|thinking mode"
        r"|value\W{1,4}(none|minimal|low|medium|high|xhigh|max)\b"
    ),
    "no_thinking": Quirk(r"thinking|reasoning|effort"),
    "thinking": Quirk(r"thinking", "Dropped the thinking setting"),
    "max_tokens": Quirk(
        r"use .?max_completion_tokens|(unsupported|unknown|unrecognized).{0,40}max_tokens"
        r"|max_tokens.{0,40}not (supported|permitted)",
        "Sent the token cap as max_completion_tokens",
    ),
    "stream_usage": Quirk(r"stream_options|include_usage", "Stopped asking for token counts"),
    "system": Quirk(
        r"'system'|system.?(role|message|prompt|instruction)|developer instruction|roles must alternate",
        "Moved the system prompt into the user's message",
    ),
    "nonce": Quirk(
        r"prompt_cache_key|stop.?sequence|^user\b|(body|field|parameter|argument|property|supplied)\W+user\b"
        r"|['\"`]user['\"`] (is|was) (not|unsupported|unknown)",
        "Stopped marking repeated requests as new, so a gateway may answer them from its cache",
    ),
    "cache": Quirk(r"cache_control|prompt_cache", "Stopped asking for a prompt cache"),
    "cache_options": Quirk(r"prompt_cache|breakpoint", "Left the prompt cache to the server"),
    "store": Quirk(r"\bstore\b", "Stopped asking the server not to store replies"),
}

_FORMATS: tuple[Feature, ...] = ("schema", "json_mode")
# The features to drop first when a server refuses a request for no reason that we recognise.
_SUSPECTS: tuple[Feature, ...] = ("cache_options", "nonce", *_FORMATS)


class CallParameters:
    """The parameters of one call. It records which features were sent, since only those can be refused."""

    def __init__(self, request: Request, quirks: "Quirks", temperature: float | None) -> None:
        self.request = request
        self.cap = quirks.caps.cap_for(request)
        self.effort = quirks.effort.level
        self.used: set[Feature] = set()
        self._dropped = quirks.dropped
        self.temperature = temperature if temperature is not None and self.use("temperature") else None

    def use(self, feature: Feature) -> bool:
        """Whether the feature may be sent to this model. If so, it is recorded as used in this call."""
        if feature in self._dropped:
            return False
        self.used.add(feature)
        return True

    def prompt(self) -> tuple[str, str]:
        """Returns the system prompt and the user's message.

        They are merged if the model refuses a system prompt.
        """
        system, user = self.request.system, self.request.user
        return (system, user) if not system or self.use("system") else ("", f"{system}\n\n{user}")

    def nonce(self) -> str | None:
        """Returns a string that keeps a gateway from answering from its cache, or None if none is needed.

        It has a prefix because it may be sent as a stop sequence, and a model that is shown the bare nonce
        may repeat that.
        """
        return f"livingarena-{self.request.nonce}" if self.request.nonce and self.use("nonce") else None

    def schema(self) -> dict[str, Any] | None:
        return dict(self.request.schema) if self.request.schema and self.use("schema") else None


class Quirks:
    """The optional request features, such as temperature, that one model has refused and accepted.

    Calls that are refused at the same time all make the same change to their requests.
    """

    def __init__(self, dropped: set[Feature], effort: str | None, unfamiliar: bool) -> None:
        self.dropped = dropped
        self.accepted: set[Feature] = set()
        """The features that were sent in a call to which the model replied."""
        self.caps = Caps()
        self.effort = Effort(effort)
        self._gave_text: set[Feature] = set()
        self._unfamiliar = unfamiliar

    def after_refusal(self, refused: Refused, parameters: CallParameters, fault: Reply) -> Reply:
        """Learns from a refused request which parameter to drop or lower, and returns the call's reply.

        That is the failed reply `fault`, with its ending changed to `adjusted` if the next try will differ.
        """
        words = f"{refused.param.lower()} {refused.words}"
        untried = [
            feature for feature in _SUSPECTS if feature in parameters.used and feature not in self.accepted
        ]
        if fault.ending == "failed" and refused.status in (500, 501):
            # A server that cannot compile a schema may call that its own error.
            return _adjusted(fault, self._drop(_first_named(set(untried), words)))
        if fault.ending != "rejected" or refused.status in FIREWALL_STATUSES:
            return fault
        about_size = TOO_LONG.search(words) or BRIEF_LIMIT.search(words)
        # A feature that is named before the cap is the cause, and the cap is only quoted.
        quoted = not about_size and _first_named(parameters.used - {"max_tokens"}, CAP_NAMES.split(words)[0])
        if not quoted and (cap := self.caps.lower(words, parameters.request, parameters.cap)):
            return _adjusted(fault, f"Lowered the token cap to {cap:,}")
        if about_size:
            return fault
        feature = _first_named(parameters.used, words)
        if feature in ("effort", "no_thinking") and parameters.effort:
            change = self.effort.refused(parameters.effort, words)
            return _adjusted(fault, change) if change else _prefixed(fault, EFFORT_REFUSED)
        if feature is None and untried and self._unfamiliar and refused.status in (400, 422):
            feature = untried[0]
        return _adjusted(fault, self._drop(feature))

    def after_reply(self, reply: Reply, parameters: CallParameters) -> Reply:
        """Learns from a reply which request parameters worked, and returns the reply.

        If one did not work, the reply's ending becomes `adjusted`, so that it is tried again but still
        billed.
        """
        self.accepted |= parameters.used
        self.caps.taken(parameters.request, parameters.cap)
        reasoned = reply.thinking.strip() or (reply.usage and reply.usage.reasoning)
        if reasoned and self.effort.wanted and parameters.effort is None:
            return replace(reply, ending="adjusted", detail=self.effort.saw_reasoning())
        if reply.text.strip():
            self._gave_text |= parameters.used
        elif reply.ending == "complete" and (feature := self._misplaces_json(reply.thinking, parameters)):
            detail = f"{self._drop(feature)}. With it, the server sent the reply as thinking."
            return replace(reply, ending="adjusted", detail=detail)
        return reply

    def _misplaces_json(self, thinking: str, parameters: CallParameters) -> Feature | None:
        """Returns the JSON format feature that made the server send the reply as thinking, or None.

        A server that forces JSON from the first token never sees the thinking end.
        """
        thinking = thinking.strip().removesuffix("```").rstrip()
        feature = next((name for name in _FORMATS if name in parameters.used), None)
        # Where the format has worked before, thinking that only ends in JSON is a draft.
        is_reply = thinking.endswith("}") and (thinking.startswith("{") or feature not in self._gave_text)
        return feature if is_reply else None

    def _drop(self, feature: Feature | None) -> str | None:
        if feature is None:
            return None
        self.dropped.add(feature)
        return QUIRKS[feature].change


def _prefixed(fault: Reply, sentence: str) -> Reply:
    return replace(fault, detail=f"{sentence}. {fault.detail}")


def _adjusted(fault: Reply, change: str | None) -> Reply:
    return replace(_prefixed(fault, change), ending="adjusted") if change else fault


def _first_named(features: set[Feature], words: str) -> Feature | None:
    """Returns the feature that a refusal names first, since a server may go on to quote the whole request."""
    found = [
        (match.start(), order, feature)
        for order, (feature, quirk) in enumerate(QUIRKS.items())
        if feature in features and (match := re.search(quirk.named, words))
    ]
    return min(found)[2] if found else None
