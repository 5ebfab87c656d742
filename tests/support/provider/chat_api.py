"""Chat Completions, from the server's side. A model's name turns on its vendor's rules."""

from tests.support.provider.asked import check, pieces

FIELDS = "model stream stream_options tools tool_choice messages reasoning_effort"
VENDOR_FIELDS = {
    "gpt": "max_completion_tokens",
    "glm": "max_tokens thinking tool_stream",
    "qwen": "max_tokens enable_thinking preserve_thinking thinking_budget parallel_tool_calls",
    "anthropic/": "max_tokens reasoning",
}
STREAM_ERROR = {"error": {"type": "server_error", "message": "The server had an error."}}
ERRORS = {
    "rate_limit": ("requests", "rate_limit_exceeded"),
    "overloaded": ("server_error", "server_is_overloaded"),
    "server": ("server_error", None),
    "invalid": ("invalid_request_error", None),
    "key": ("invalid_request_error", "invalid_api_key"),
    "overflow": ("invalid_request_error", "context_length_exceeded"),
    "quota": ("insufficient_quota", "insufficient_quota"),
}


def error(rejected):
    kind, code = ERRORS[rejected.kind]
    return rejected.status, {"error": {"message": rejected.message, "type": kind, "code": code}}


def read(asked, thought_before):
    body, model = asked.body, asked.model
    own = next((f for vendor, f in VENDOR_FIELDS.items() if model.startswith(vendor)), "max_tokens")
    asked.check_fields(body, f"{FIELDS} {own}")
    cap = body.get("max_completion_tokens") or body["max_tokens"]
    budget = body.get("thinking_budget", 0)
    check(cap > budget, f"max_completion_tokens [{cap}] must be greater than thinking_budget")
    asked.max_output_tokens = cap + (budget if model.startswith("qwen3") else 0)
    check(not (model.startswith("gpt-6") and "tools" in body), "for tools, use /v1/responses")
    asked.wants_thinking = model.startswith(("deepseek", "glm", "qwen", "gemini"))
    for tool in body.get("tools", ()):
        check(tool["type"] == "function", "provider-side tools are off")
        function = tool["function"]
        asked.add_tool(function["name"], function["description"], function["parameters"])
    for message in body["messages"]:
        content = message.get("content") or ""
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        text = "".join(part["text"] for part in parts if part["type"] == "text")
        images = [part["image_url"]["url"] for part in parts if part["type"] != "text"]
        check(not images or message["role"] == "user", "images are allowed only for role 'user'")
        match message["role"]:
            case "system":
                check(not asked.messages, "the system message must come first")
                asked.add_system(text)
            case "assistant":
                _read_assistant(asked, message, text, thought_before)
            case "tool":
                asked.add_result(message["tool_call_id"], text)
            case "user" if images:
                asked.check_answered()
                asked.images += [url.split(";base64,")[1] for url in images]
                if not text.startswith("The images from the tool results"):
                    asked.add_user(text)
            case role:
                check(role == "user", f"unexpected role {role!r}")
                asked.add_user(text)


def _read_assistant(asked, message, text, thought_before):
    asked.check_fields(message, "role content tool_calls reasoning_content")
    check(message.get("tool_calls") != [], "tool_calls must not be an empty list")
    calls, thinking = message.get("tool_calls", ()), message.get("reasoning_content")
    for call in calls:
        check(len(call["id"]) <= 40, "a tool call's id is too long")
        is_gemini = asked.model.startswith("gemini")
        asked.check_fields(call, "id type function" + " extra_content" * is_gemini)
    if calls:
        earlier = thought_before.get((asked.model, calls[0]["id"]))
        if asked.model.startswith("gemini"):
            wanted = asked.signature(earlier) if earlier else "skip_thought_signature_validator"
            signed = calls[0].get("extra_content") == _signed(wanted)
            check(signed, "function call is missing a thought_signature")
        elif earlier or asked.model.startswith("deepseek"):
            check(thinking == (earlier or ""), "reasoning_content must be passed back")
    written = [(c["id"], c["function"]["name"], c["function"]["arguments"]) for c in calls]
    asked.add_assistant(text, written, thinking or "")


def _signed(signature):
    return {"google": {"thought_signature": signature}}


def events(asked, reply):
    """The events that carry the content, and those that end the reply."""
    head = {"id": f"chatcmpl-{reply.number}", "object": "chat.completion.chunk", "created": 1}
    head["model"] = asked.model

    def chunk(delta, finish=None):
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    is_gemini = asked.model.startswith("gemini")
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in pieces(reply.thinking) if not is_gemini]
    deltas += [{"content": piece} for piece in pieces(reply.text)]
    for index, (call_id, name, arguments) in enumerate(reply.calls):
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": ""}}
        if is_gemini:
            call["function"]["arguments"] = arguments
            signature = {} if index else {"extra_content": _signed(reply.signature)}
            fragments = [call | signature]
        else:
            rest = [{"function": {"arguments": piece}} for piece in pieces(arguments)]
            fragments = [{"index": index} | fragment for fragment in (call, *rest)]
        deltas += [{"tool_calls": [fragment]} for fragment in fragments]
    finish = {"cut": "length", "refusal": "content_filter"}.get(reply.stop)
    closing = [chunk({}, finish or ("tool_calls" if reply.calls and not is_gemini else "stop"))]
    if reply.tokens and asked.body.get("stream_options", {}).get("include_usage"):
        closing.append(head | {"choices": [], "usage": _usage(reply.tokens)})
    return [chunk(delta) for delta in deltas], [*closing, "[DONE]"]


def _usage(tokens):
    details = {"cached_tokens": tokens.cache_read, "cache_write_tokens": tokens.cache_write}
    return {
        "prompt_tokens": tokens.prompt,
        "completion_tokens": tokens.output,
        "total_tokens": tokens.prompt + tokens.output,
        "prompt_tokens_details": details,
        "completion_tokens_details": {"reasoning_tokens": tokens.output // 2},
    }
