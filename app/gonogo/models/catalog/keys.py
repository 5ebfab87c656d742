"""Which variable holds which provider's key, and the refusal when one is not set."""

import os
from collections.abc import Iterable

from gonogo.spec.config.model import Model
from gonogo.spec.problems import BadInput

NO_KEY = "none"
"""Sent where a server takes no key, or else an SDK would send one that it found by itself."""

_VENDORS = """
    ANTHROPIC OPENAI GEMINI GOOGLE DEEPSEEK ZAI ZHIPUAI DASHSCOPE AZURE AZURE_AI AZURE_OPENAI
    OPENROUTER MISTRAL GROQ XAI COHERE TOGETHERAI TOGETHER FIREWORKS_AI FIREWORKS PERPLEXITYAI
    CEREBRAS DEEPINFRA MOONSHOT MINIMAX NVIDIA_NIM REPLICATE
"""
WELL_KNOWN_ENV = (
    *(f"{vendor}_API_KEY" for vendor in _VENDORS.split()),
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_CUSTOM_HEADERS",
    "OPENAI_ADMIN_KEY",
    "OPENAI_CUSTOM_HEADERS",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "HF_TOKEN",
    "LITELLM_MASTER_KEY",
)

_CLOUD_PROVIDERS = ("bedrock", "sagemaker", "vertex_ai", "oci", "github_copilot")
_LOCAL_PROVIDERS = ("ollama", "lm_studio", "hosted_vllm", "llamafile", "lemonade")
_IRREGULAR_ENV = {
    "together_ai": "TOGETHERAI_API_KEY",
    "perplexity": "PERPLEXITYAI_API_KEY",
    "cohere_chat": "COHERE_API_KEY",
    "huggingface": "HF_TOKEN",
}

_ALTERNATIVES = """\
To look around with no key, run: gonogo demo
To use a local model (Ollama, llama.cpp, vLLM), add this to your registry.toml:

  family = "local"

  [families.local]
  base_url = "http://127.0.0.1:11434/v1"
  balanced = "YOUR-MODEL"
  free = true"""


class NoKey(BadInput):
    """A model's key is not in the environment."""


def no_key_message(remedy: str) -> str:
    return f"{remedy}\n{_ALTERNATIVES}"


def signs_in_by_itself(provider: str) -> bool:
    """Whether litellm finds this provider's credentials through a cloud's own chain."""
    return provider.startswith(_CLOUD_PROVIDERS)


def litellm_key_env(provider: str) -> str | None:
    if signs_in_by_itself(provider) or provider.startswith(_LOCAL_PROVIDERS):
        return None
    return _IRREGULAR_ENV.get(provider, f"{provider.upper().replace('-', '_')}_API_KEY")


def read_key(variable: str | None) -> str:
    return os.environ.get(variable, "").strip() if variable else ""


def require_keys(models: Iterable[Model]) -> None:
    for model in models:
        if not (variable := model.api_key_env):
            continue
        if not (key := read_key(variable)):
            remedy = f'family "{model.family}" has no key. Set it: export {variable}=…'
            raise NoKey(no_key_message(remedy))
        if not (key.isascii() and key.isprintable()):
            raise NoKey(f"{variable} holds a character that no key has. Copy the key again.")
