"""Turns an adapter's reply into the saved `CallEnded` fact, with its text, thinking, ending and cost."""

import json

from livingarena.engine.calls.context import RunContext
from livingarena.engine.calls.endpoint import Endpoint
from livingarena.engine.calls.thinking import Split, split_thinking
from livingarena.engine.costs.forecast import usage_by_size
from livingarena.engine.providers.base import UNBILLED, Reply, Request, Usage
from livingarena.engine.rules.facts import CallEnded, CallStarted
from livingarena.engine.rules.spend import REPLIED
from livingarena.engine.rules.types import Ending

_OVERSHOOT = 1.25
"""If a reply's tokens exceed its cap by more than this factor, the server did not apply the cap."""


def record(
    run: RunContext, started: CallStarted, request: Request, reply: Reply, seconds: float
) -> CallEnded:
    """Builds the fact that records how a call ended, with keys removed from all its text."""
    endpoint = run.endpoints[started.model]
    ending, detail = reply.ending, run.scrub.detail(reply.detail)
    if ending == "complete" and endpoint.spec.networked and _fills_cap(request, reply):
        ending, detail = "truncated", "it used all of its tokens"
    split = _split(endpoint, run.scrub.text(reply.text), request, ending)
    if ending == "complete" and not split.ended:
        ending, detail = "truncated", "its thinking never ended"
    elif ending == "complete" and not split.reply.strip():
        ending, detail = "empty", "the reply was empty"
    usage, usd = _charge(run, started, request, reply, ending)
    return CallEnded(
        *started.place,
        started.model,
        start=started.seq,
        ending=ending,
        usd=usd,
        confirmed=reply.usage is not None or (endpoint.spec.kind.custom and reply.usd is not None),
        seconds=max(0.0, seconds - reply.waited),
        input_tokens=usage.input,
        cached_tokens=usage.cached,
        output_tokens=usage.output,
        reasoning_tokens=usage.reasoning,
        reported_model=run.scrub.detail(reply.reported_model),
        sent=json.dumps(reply.sent),
        text=split.reply,
        thinking=run.scrub.text(reply.thinking) + split.thinking,
        detail=detail,
        max_tokens=request.max_tokens,
        contexts=None if reply.contexts is None else json.dumps(list(map(run.scrub.text, reply.contexts))),
    )


def _fills_cap(request: Request, reply: Reply) -> bool:
    """Whether the reply used up its token cap, which some servers report as a normal stop.

    The output is compared both with and without reasoning tokens, since a few servers do not cap those.
    """
    cap, usage = reply.max_tokens or request.max_tokens, reply.usage or UNBILLED
    return any(cap <= used <= cap * _OVERSHOOT for used in (usage.output, usage.output - usage.reasoning))


def _split(endpoint: Endpoint, text: str, request: Request, ending: Ending) -> Split:
    """Separates thinking from reply. If the model omits its opening tag, a cut-off text is all thinking."""
    split = split_thinking(text, request.user)
    endpoint.begins_thinking |= split.unopened
    if endpoint.begins_thinking and ending == "truncated" and split.reply == text:
        return Split(text, "", ended=False)
    return split


def _charge(
    run: RunContext, started: CallStarted, request: Request, reply: Reply, ending: Ending
) -> tuple[Usage, float | None]:
    """Returns the token usage and the dollars to record for a call, estimated if the server reported none."""
    endpoint, replied = run.endpoints[started.model], ending in REPLIED
    if reply.usage == UNBILLED and not replied:
        return UNBILLED, 0.0
    usage = reply.usage or usage_by_size(request, reply)
    if reply.usd is not None:
        return usage, reply.usd
    usd = endpoint.tariff.cost(usage) if endpoint.tariff else None
    if reply.usage:
        return usage, usd
    mean = run.spend.unconfirmed_charge(started, replied)
    return usage if replied else UNBILLED, usd and max(usd, mean or 0.0)
