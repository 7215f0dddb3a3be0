"""Patterns for the words in which servers say why a reply ended or a request failed.

Match them in lower case.
"""

import re

from livingarena.engine.rules.types import Ending


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _near(first: str, second: str) -> str:
    """Returns a pattern that matches both patterns close together in one sentence, in either order."""
    gap = r'(?:[^."]|\.\d){0,60}?'
    return rf"(?:{first}){gap}(?:{second})|(?:{second}){gap}(?:{first})"


# The first that matches counts.
_FINISH_REASONS: tuple[tuple[Ending, re.Pattern[str]], ...] = (
    # Google has closed the account, which says nothing of the question.
    ("bad_key", any_of("pup_limited")),
    (
        "blocked",
        any_of(
            "filter|safe|sensitiv|guard|moderat|censor|refus|declin|block|blacklist|denylist|flagged",
            "prohibit|policy|violat|toxic|harm|abus|nsfw|risk|inappropriate|complian|inspection",
            "recit|copyright|pii|armor|escalation|^language$",
        ),
    ),
    ("failed", any_of("rate.?limit|quota|resource|capacity|overload")),
    (
        "truncated",
        any_of(
            "length|limit|max|context|window|truncat|(^|_)cut|overflow|too.long|out.of.tokens",
            "incomplete|continuation|pause_turn|repetit|reasoning_deadline",
        ),
    ),
    ("failed", any_of("error|fail|abort|cancel|interrupt|time.?out")),
    (
        "complete",
        any_of(
            r"^(stop(ped)?|eo[gst]|end|complete[d]?|finish(ed)?|done|normal|success|ok)([_ -]|$)",
            "end.?(turn|of.?text)",
            # No tool is ever offered, so a model that calls one has ended its reply by its own choice.
            "tool|function.?call",
        ),
    ),
)


def ending_of(reason: str) -> Ending:
    """Maps a server's finish reason to an ending. An unknown one is `failed`, as the reply may be partial."""
    reason = reason.strip().lower()
    return next((ending for ending, words in _FINISH_REASONS if words.search(reason)), "failed")


_SPENT = (
    r"exceed|exhaust|deplet|insufficient|not enough|\bspent\b|used (up|all)|reached|\bout of\b|too low"
    r"|negative|\bno (more|remaining)\b|\bover (its|your|the|budget)|\bempty|\bzero"
)
_MONEY = r"(?<!thinking.)(?<!reasoning.)(?<!retry.)budget(?!.tokens)|balance(?!r)|credits?\b|funds|wallet"

IN_FLIGHT_BUDGET = any_of("openrouter_in_flight_budget")
NO_FREE_TIER = any_of(
    r'quota exceeded for metric: \S+ limit: 0\b|"quota_?(limit_)?value": "?0\b',
    "free (quota )?tier is not available|have a free (quota )?tier|only accessible to billed users",
)
NO_CREDIT = any_of(
    "insufficient_quota|credit_balance|(spend|usage)_limit_(exceeded|reached)|billing_(error|hard|not)",
    "credit balance is too low|specified (workspace )?api usage limits|spending cap|key limit exceeded",
    '"quotaid": "[^"]*perday|models-per-day|arrearage|payment required|余额不足|额度不足|额度已用尽|欠费',
)
MONEY_SPENT = any_of(
    _near(_MONEY, _SPENT),
    _near(r"(spend|spending|cost|billing) (limit|cap)", _SPENT),
    _near(r"daily|weekly|monthly|per (day|week|month)", _SPENT),
    r"\bno (credits?|funds|balance|budget)\b",
)
QUOTA_SPENT = any_of(_near("quota|allowance|usage limit", _SPENT))
BRIEF_LIMIT = any_of(r"per.?(min|sec)|/(min|sec)|\b[io]?[rtq]p[ms]\b|concurren|in.flight|this minute")
RATE_LIMIT = any_of(
    r"rate[ -]limit|too many requests|throttl|e\.g\. check quota|(try again|retry) (later|in|after|shortly)"
)

NO_WORKSPACE = "anthropic-workspace-id is required"
_KEY = r"api.?key|(access|auth|bearer|api) token|credentials?|subscription key"
BAD_KEY = any_of(
    rf"(invalid|incorrect|wrong|bad|missing|expired|revoked|unknown|no)[ _-](\w+[ _-])?({_KEY})",
    rf"({_KEY})([ _]\S+){{0,3}}?[ _](invalid|incorrect|not.valid|missing|expired|revoked|leaked|not found)",
    r"authentication.(fail|error|required)|unauthenticated|location is not supported",
    NO_WORKSPACE,
    r"\b(key|account|organi[sz]ation|project|your resource) (is|has been|was) (\w+ )?"
    r"(blocked|disabled|suspended|deactivated|banned|terminated)",
)
UNKNOWN_MODEL = any_of(
    r"model_not_found|model not exist|not a valid model|invalid model\b|supported api model names",
    r"unexpected model name|\bmodel (\S+ )?(does not exist|not found)",
)
UNKNOWN_PATH = any_of(r"(unexpected|unknown|invalid|no such) (endpoint|route|path|url)\b|cannot post /")

_FILTER = (
    r"safety(?!_)|moderation|guardrail|(content|usage|use) (polic|guideline)|responsible.?ai|model.armor"
    r"|(?<!case.)sensitive|toxic"
)
_STOPPED = r"block|flag|reject|refus|violat|trigger|interven|filter|denied|detect|stopp|withh[eo]ld|due to"
BLOCKED = any_of(
    "invalid_prompt|content.?filter|content.?policy|(bio|cyber)_policy|policy.?violation|content management",
    "prohibited.content|content exists risk|(input|prompt|content|output|message) (was|is|has been) flagged",
    "(prompt|output|response|completion) (was |is |has been )?(blocked|filtered)",
    r"data.?inspection.?failed|block.?reason|\b(recitation|spii|jailbreak)\b|content.(blocked|moderation)",
    r"\b(unsafe|harmful|inappropriate|sensitive|disallowed|offensive).(content|words?|material|information)",
    r'"(code|type)": "(safety|moderation|guardrail)|(reason|blocked[a-z ]*)\W{1,6}(safety|blocklist)\b',
    "敏感|不安全|内容审核|违规",
    _near(_FILTER, _STOPPED),
)
FIREWALL = any_of(r"firewall|\bwaf\b|mod_?security")
OUTAGE = any_of(
    r"unavailable|overload|\bbusy|timed? ?out|unreachable|maintenance|connection|loading|out of memory"
)

TOO_LONG = any_of(
    r"context.?(length|window|size|limit|overflow)|exceed\w* (\w+ ){0,3}context|max_model_len|token context",
    r"(prompt|input|messages?|request) (is |was |are )?too (long|large)|too many (input |prompt )?tokens",
    r"(prompt|input) (length|tokens?|token count)[^.]{0,30} exceed",
)
BAD_REQUEST = any_of(
    r"validation.?(error|exception)|invalid.?(request|param|argument|value)|bad.?request",
    r"unsupported.(param|value)|max_\w*tokens",
)
