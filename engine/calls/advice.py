"""Error messages for failed calls, each with its cause and its remedy."""

from livingarena.engine.config.models import ModelSpec
from livingarena.engine.errors import Action, ArenaError
from livingarena.engine.providers.remote.effort import EFFORT_REFUSED
from livingarena.engine.providers.remote.faults import CHECK_ADDRESS, FIREWALL_STATUSES, NO_FREE_TIER
from livingarena.engine.providers.remote.wording import BRIEF_LIMIT, NO_WORKSPACE, TOO_LONG
from livingarena.engine.rules.types import Ending


def missing_key(name: str, spec: ModelSpec) -> ArenaError:
    return ArenaError(
        f"{name} needs an API key, and {' or '.join(spec.unset)} is not set.",
        f"Set {spec.unset[0]} in the environment, or choose another model.",
    )


def advise(name: str, spec: ModelSpec, ending: Ending, detail: str) -> ArenaError:
    """Builds the error to show when a call to the model `name` ends badly.

    `detail` is the server's own text.
    """
    cause, remedy = _by_detail(spec, ending, detail) or _by_ending(spec, ending)
    said = f" ({detail.rstrip('.')})" if detail else ""
    return ArenaError(f"{name} {cause}{said}.", remedy)


def _by_detail(spec: ModelSpec, ending: Ending, detail: str) -> tuple[str, str] | None:
    """Finds a specific cause and remedy from the server's text or the kind of model, or else returns None."""
    if spec.kind.custom and ending in ("unknown_model", "failed", "rejected", "empty"):
        what = "base_url, body and reply settings, and the service itself" if spec.networked else "function"
        return "gave no usable answer", f"Check its {what}."
    if spec.kind.custom and not spec.networked and ending == "unreachable":
        return "could not be started again", "Check that its Python file still loads."
    if CHECK_ADDRESS in detail:
        return f"gave no reply at {spec.address}", "Check its base_url, and the model's name."
    if NO_WORKSPACE in detail:
        return (
            "has a key that belongs to no single workspace",
            'In its [models.NAME] table, write headers = { anthropic-workspace-id = "wrkspc_..." }.',
        )
    if NO_FREE_TIER in detail:
        return (
            "cannot be used with a free-tier key",
            "Turn on billing for the key's project, or choose a model that has a free tier.",
        )
    if ending != "rejected":
        return None
    if EFFORT_REFUSED in detail:
        return "refused its effort setting", "Set effort to a level that the model takes, or remove it."
    if detail.startswith(tuple(f"HTTP {status}" for status in FIREWALL_STATUSES)):
        return "had its request denied", f"Check any firewall or gateway on the way, and {_key(spec)}."
    if BRIEF_LIMIT.search(detail.lower()):
        return (
            "refused a request that needs more tokens than your plan allows in a minute",
            "Lower its max_tokens, or raise the plan's limit.",
        )
    if TOO_LONG.search(detail.lower()):
        return "refused a request that is too long", "Give it a larger context, or lower its max_tokens."
    return None


def _by_ending(spec: ModelSpec, ending: Ending) -> tuple[str, str]:
    """Returns the general cause and remedy for the way in which a call failed, such as a bad key."""
    where = spec.address if spec.networked else "this computer"
    context = spec.kind.context_setting
    return {
        "bad_key": ("was refused access", f"Check {_key(spec)}."),
        "no_credit": (
            f"is out of credit or quota at {spec.provider}",
            "Add credit, raise the key's spending limit, or wait for the quota.",
        ),
        "unknown_model": (
            f"is not a model that {where} knows",
            "Check the model's name. If it was removed since the session began, use `livingarena retire`.",
        ),
        "unreachable": (f"cannot be reached at {where}", "Check the address, the network and the server."),
        "rate_limited": ("is rate limited", "Wait, or lower its concurrency."),
        "rejected": ("refused the request", "Check the model's settings, such as max_tokens."),
        "adjusted": (
            "kept refusing the request's parameters",
            "Check the model's settings, such as max_tokens and effort.",
        ),
        "truncated": (
            "was cut off by its token limit",
            "Raise its max_tokens in the arena file and run that file again with the same session, "
            "or lower its effort if the server allows no more tokens.",
        ),
        "blocked": ("was blocked by its provider", "Try another model."),
        "empty": (
            "gave an empty reply",
            "Check the server's chat template and reasoning parser, or try another model.",
        ),
        "prompt_cut": (
            "had its prompt cut to fit its context",
            f"Raise {context}, and restart the server.",
        ),
    }.get(ending, ("failed", "Try again later."))


def _key(spec: ModelSpec) -> str:
    """Names the place from which the model's API key is read, for use in a message."""
    variables = (*spec.key_envs[:1], *spec.variables)
    return f"the key in {' and '.join(variables)}" if variables else "its key, which api_key_env must name"


def unknown_price(name: str) -> ArenaError:
    return ArenaError(
        f"The price of {name} is unknown, so the budget cannot be enforced.",
        "Give it a price, in dollars per million tokens, or remove the budget.",
        Action("set_price", (name,)),
    )
