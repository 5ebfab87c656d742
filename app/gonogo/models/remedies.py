"""What a user can do about a model that does not work."""

from gonogo.models.wire import Fault
from gonogo.spec.config.model import Model

NO_CALL = (
    "An agent works only through tools. Choose a model that is trained to call them, and check "
    "that the server's chat template shows them to it."
)
CUT_SHORT = "The model writes or thinks at length before it acts. Try again, or choose another."
RESULT_UNUSED = "The model may be too weak for agents, or its chat template drops tool results."
NO_USAGE = (
    "Each call would be charged at its worst case. Update the server, or have the gateway pass "
    "on stream_options.include_usage."
)
PROMPT_CUT = (
    "It may be dropping part of the prompt. Raise its context (in Ollama, OLLAMA_CONTEXT_LENGTH), "
    "and state that as the model's context_tokens in your registry.toml."
)
UNDERPRICED = "State the model's real prices in your registry.toml, or a budget cannot hold."
MARKS_LOST = (
    "Every turn would pay for the whole history. Have the gateway pass on cache_control, or set "
    'api = "anthropic" if it speaks Messages.'
)
NO_CACHE = (
    "A provider's own cache can miss. If this lasts and the model is Claude under another name, "
    "give it a base_model in your registry.toml."
)


def for_fault(fault: Fault, model: Model) -> str:
    table, said = f"[families.{model.family}]", fault.message.lower()
    if "workspace" in said and model.api == "anthropic":
        line = 'headers_env = { anthropic-workspace-id = "ANTHROPIC_WORKSPACE_ID" }'
        return f"Export the workspace's id, and add to {table}: {line}"
    if "/responses" in said or "max_completion_tokens" in said:
        return f'Set api = "openai-responses" in {table}.'
    if "cache_control" in said:
        return f'Set cache_marks = false in [models."{model.id}"].'
    match fault.kind:
        case "key" if model.variables:
            return f"Check {' and '.join(model.variables)}, and that this key may use this model."
        case "key" if model.api == "litellm":
            return f"Sign in to the provider's cloud, or set api_key_env in {table}."
        case "key":
            return f"Export a key, and name its variable as api_key_env in {table}."
        case "quota":
            return "Add credit to the account, or raise its spending limit."
        case "rate_limit":
            return "The account is at its rate limit. Try again in a minute."
        case "overflow":
            return "The server's context is too small for an agent. Raise it to 32,000 or more."
        case "policy":
            return "The provider's policy stopped a harmless request. Ask the provider why."
        case "unavailable":
            return f"Check that the server is up, base_url in {table}, and any proxy variable."
    return f"Check the model's id, and base_url, api and dialect in {table}."
