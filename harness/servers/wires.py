"""The mock's four API formats. Each builds a stream's events in two parts: the text, and the ending."""

import json

from harness.servers.errors import error_of
from harness.servers.script import Fault, Seen
from livingarena.engine.providers.base import Usage

_REFUSAL = "I can't help with that."


def _text(content):
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict):
        return _text(content.get("text") or content.get("content") or content.get("parts"))
    return content or ""


def read_request(wire, body, headers, model=None):
    config = body.get("generationConfig", body)
    messages = body.get("messages") or body.get("input") or body.get("contents") or []
    messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    system = [message for message in messages if message.get("role") in ("system", "developer")]
    form = (body.get("text") or body.get("output_config") or {}).get("format")
    form = form or body.get("response_format", {}).get("json_schema") or {}
    caps = ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens")
    return Seen(
        wire=wire,
        model=model or body["model"],
        system=_text(
            system or body.get("instructions") or body.get("system") or body.get("systemInstruction")
        ),
        user=_text([message for message in messages if message not in system]),
        schema=form.get("schema") or config.get("responseJsonSchema"),
        temperature=config.get("temperature"),
        max_tokens=next((config[name] for name in caps if name in config), None),
        body=body,
        headers=headers,
    )


def _pieces(text, count):
    bounds = [len(text) * index // count for index in range(count + 1)]
    return [piece for index in range(count) if (piece := text[bounds[index] : bounds[index + 1]])]


def _usage(say, seen):
    output = min((len(say.text) + len(say.thinking)) // 4 + 1, seen.max_tokens or 10**9)
    asked = (len(seen.system) + len(seen.user)) // 4 + 1
    return say.usage or Usage(asked, output, reasoning=min(len(say.thinking) // 4, output))


def _chat_usage(usage):
    return {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
        "prompt_tokens_details": {"cached_tokens": usage.cached, "cache_write_tokens": usage.cache_written},
        "completion_tokens_details": {"reasoning_tokens": usage.reasoning},
    }


def _chat(say, seen, model, usage):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": model}

    def chunk(finish=None, **delta):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    text = [chunk(role="assistant", content="")]
    text += [chunk(reasoning_content=piece) for piece in _pieces(say.thinking, 2)]
    text += [chunk(content=piece) for piece in _pieces(say.text, say.chunks)]
    ending = [chunk({"truncated": "length", "blocked": "content_filter"}.get(say.end, "stop"))]
    if seen.body.get("stream_options", {}).get("include_usage"):
        ending.append(head | {"choices": [], "usage": _chat_usage(usage)})
    return text, [*ending, "[DONE]"]


def _responses(say, seen, model, usage):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": model, "output": []}
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    text = [{"type": "response.created", "response": head | {"status": "in_progress"}}]
    for kind, pieces in (
        ("reasoning_summary_text", _pieces(say.thinking, 2)),
        ("output_text", _pieces(say.text, say.chunks)),
        ("refusal", [_REFUSAL] if say.end == "blocked" else []),
    ):
        text += [{"type": f"response.{kind}.delta", "delta": piece} | place for piece in pieces]
    part = {"type": "output_text", "text": say.text, "annotations": []}
    status = "incomplete" if say.end == "truncated" else "completed"
    response = head | {
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if say.end == "truncated" else None,
        "output": [{"id": "msg_1", "type": "message", "role": "assistant", "content": [part]}],
        "usage": {
            "input_tokens": usage.input,
            "output_tokens": usage.output,
            "total_tokens": usage.input + usage.output,
            "input_tokens_details": {
                "cached_tokens": usage.cached,
                "cache_write_tokens": usage.cache_written,
            },
            "output_tokens_details": {"reasoning_tokens": usage.reasoning},
        },
    }
    return text, [{"type": f"response.{status}", "response": response}]


def _messages(say, seen, model, usage):
    counts = {
        "input_tokens": usage.input - usage.cached - usage.cache_written,
        "cache_read_input_tokens": usage.cached,
        "cache_creation_input_tokens": usage.cache_written,
        "output_tokens": 1,
    }
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": model, "content": []}
    text = [{"type": "message_start", "message": message | {"usage": counts}}]
    blocks = [("thinking", _pieces(say.thinking, 2)), ("text", _pieces(say.text, say.chunks))]
    for index, (kind, pieces) in enumerate(block for block in blocks if block[1]):
        text.append(
            {"type": "content_block_start", "index": index, "content_block": {"type": kind, kind: ""}}
        )
        text += [
            {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", kind: piece}}
            for piece in pieces
        ]
        text.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": {"truncated": "max_tokens", "blocked": "refusal"}.get(say.end, "end_turn")}
    if say.end == "blocked":
        delta["stop_details"] = {"type": "refusal", "category": "cyber", "explanation": _REFUSAL}
    final = {"output_tokens": usage.output, "output_tokens_details": {"thinking_tokens": usage.reasoning}}
    return text, [{"type": "message_delta", "delta": delta, "usage": final}, {"type": "message_stop"}]


def _gemini(say, seen, model, usage):
    def chunk(part, counts=None, **finish):
        return {
            "candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0} | finish],
            "usageMetadata": {"promptTokenCount": usage.input} | (counts or {}),
            "modelVersion": model,
        }

    text = [chunk({"text": piece, "thought": True}) for piece in _pieces(say.thinking, 2)]
    text += [chunk({"text": piece}) for piece in _pieces(say.text, say.chunks)]
    counts = {
        "candidatesTokenCount": usage.output - usage.reasoning,
        "thoughtsTokenCount": usage.reasoning,
        "cachedContentTokenCount": usage.cached,
        "totalTokenCount": usage.input + usage.output,
    }
    reason = {"truncated": "MAX_TOKENS", "blocked": "SAFETY"}.get(say.end, "STOP")
    return text, [chunk({"text": ""}, counts, finishReason=reason)]


_STREAMS = {"chat": _chat, "responses": _responses, "messages": _messages, "gemini": _gemini}


def _framed(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n".encode()


def events_of(say, seen):
    """Returns the bytes of each event in a reply, up to where the stream ends or breaks."""
    text, ending = _STREAMS[seen.wire](say, seen, say.model or seen.model, _usage(say, seen))
    if say.end == "error" and seen.wire == "responses":
        error = {"code": "server_error", "message": "The model failed."}
        ending = [{"type": "response.failed", "response": {"status": "failed", "error": error}}]
    elif say.end == "error":
        ending = [error_of(Fault("overloaded"), seen)[1]]
    elif say.end == "garbled":
        ending = ['{"half": ', *ending]
    elif say.end in ("unfinished", "cut", "stall", "pings"):
        ending = []
    elif say.end not in ("complete", "truncated", "blocked"):
        raise ValueError(f"unknown end {say.end}")
    return [_framed(event) for event in (*text, *ending)]


def whole_chat(say, seen):
    """Returns a whole Chat Completions response, for a client that does not stream."""
    choice = {"index": 0, "message": {"role": "assistant", "content": say.text}, "finish_reason": "stop"}
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": say.model or seen.model}
    return head | {"choices": [choice], "usage": _chat_usage(_usage(say, seen))}
