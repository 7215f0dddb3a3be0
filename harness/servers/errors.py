"""The bodies of each vendor's HTTP errors. The Chat Completions format uses OpenAI's."""

_OPENAI_TYPES = {429: "rate_limit_error"}
_ANTHROPIC_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_GOOGLE_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    402: "RESOURCE_EXHAUSTED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_GOOGLE_QUOTA = "You exceeded your current quota, please check your plan and billing details."
_RPC = "type.googleapis.com/google.rpc"


def _quota(name):
    return {"details": [{"@type": f"{_RPC}.QuotaFailure", "violations": [{"quotaId": name}]}]}


def _unsupported(param):
    message = f"Unsupported parameter: '{param}' is not supported with this model."
    return 400, message, {"param": param, "code": "unsupported_parameter"}


_OPENAI = {
    "rate_limit": (
        429,
        "Rate limit reached for {model} on requests per min.",
        {"code": "rate_limit_exceeded"},
    ),
    "quota": (429, _GOOGLE_QUOTA, {"type": "insufficient_quota", "code": "insufficient_quota"}),
    "bad_key": (401, "Incorrect API key provided: {key}.", {"code": "invalid_api_key"}),
    "unknown_model": (404, "The model `{model}` does not exist.", {"code": "model_not_found"}),
    "overloaded": (503, "The engine is currently overloaded.", {}),
    "too_long": (400, "Your input exceeds the context window.", {"code": "context_length_exceeded"}),
    "temperature": _unsupported("temperature"),
    "cap": (
        400,
        "max_tokens is too large: {cap}. This model supports at most {limit} completion tokens.",
        {},
    ),
}
_NAMED = {
    "responses": _OPENAI
    | {"schema": _unsupported("text.format"), "effort": _unsupported("reasoning.effort")},
    "chat": _OPENAI
    | {
        "schema": (400, "This response_format type is unavailable now", {}),
        "effort": _unsupported("reasoning_effort"),
    },
    "messages": {
        "rate_limit": (429, "This request would exceed your organization's rate limit.", {}),
        "quota": (400, "Your credit balance is too low to access the Anthropic API.", {}),
        "bad_key": (401, "invalid x-api-key: {key}", {}),
        "unknown_model": (404, "model: {model}", {}),
        "overloaded": (529, "Overloaded", {}),
        "too_long": (400, "prompt is too long: 250000 tokens > 200000 maximum", {}),
        "temperature": (400, "`temperature` is deprecated for this model.", {}),
        "schema": (400, "output_config.format: Extra inputs are not permitted", {}),
        "effort": (400, "This model does not support the effort parameter.", {}),
        "cap": (400, "max_tokens: {cap} > {limit}, which is the maximum allowed number of output tokens", {}),
    },
    "gemini": {
        "rate_limit": (429, _GOOGLE_QUOTA, _quota("GenerateRequestsPerMinutePerProjectPerModel")),
        "quota": (429, _GOOGLE_QUOTA, _quota("GenerateRequestsPerDayPerProjectPerModel")),
        "bad_key": (400, "API key not valid: {key}. Please pass a valid API key.", {}),
        "unknown_model": (404, "models/{model} is not found for API version v1beta.", {}),
        "overloaded": (503, "The model is overloaded. Please try again later.", {}),
        "too_long": (400, "The input token count exceeds the maximum number of tokens allowed.", {}),
        "temperature": (400, "temperature is not supported for this model.", {}),
        "schema": (400, "JSON mode is not enabled for models/{model}", {}),
        "effort": (400, "Thinking level is not supported for this model.", {}),
        "cap": (
            400,
            "maxOutputTokens is {cap} but the supported range is from 1 to {above} (exclusive).",
            {},
        ),
    },
}


def error_of(fault, seen):
    """Returns the status, body and headers of a fault, in the API format of the request `seen`."""
    status, message, extra = _NAMED[seen.wire].get(fault.kind) or (int(fault.kind), "The request failed.", {})
    message = fault.message or message.format(
        model=seen.model, key=seen.key, cap=seen.max_tokens, limit=fault.limit, above=fault.limit + 1
    )
    wait = fault.retry_after
    if seen.wire == "gemini":
        error = {
            "code": status,
            "message": message,
            "status": _GOOGLE_STATUSES.get(status, "INTERNAL"),
        } | extra
        if wait is not None:
            hint = {"@type": f"{_RPC}.RetryInfo", "retryDelay": f"{wait:g}s"}
            error["details"] = [*error.get("details", ()), hint]
        return status, {"error": error}, {}
    headers = {} if wait is None else {"retry-after": f"{wait:g}"}
    if seen.wire == "messages":
        error = {"type": _ANTHROPIC_TYPES.get(status, "api_error"), "message": message}
        return status, {"type": "error", "error": error | extra}, headers
    kind = _OPENAI_TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
    return status, {"error": {"message": message, "type": kind, "param": None, "code": None} | extra}, headers
