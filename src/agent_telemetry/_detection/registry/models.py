"""The names of well-known models and their providers, which programs take as settings."""

# fmt: off
# A name starts with one of these. They are written without digits or separators, so `gptcodex`
# stands for `gpt-5-codex`. A word that anyone may call an agent, such as `nova`, is not enough.
_FAMILIES = frozenset({
    "chatglm", "chatgpt", "claude", "codegemma", "codellama", "codestral", "codexmini", "commanda",
    "commandr", "dbrx", "deepseek", "devstral", "doubao", "ernie", "fable", "gemini", "gemma",
    "glm", "gpt", "gptcodex", "granitecode", "grok", "grokcodefast", "haiku", "hunyuan", "jamba",
    "kimi", "llama", "llava", "magistral", "minimax", "ministral", "mistral", "mixtral", "nemotron",
    "novalite", "novamicro", "novapremier", "novapro", "olmo", "opus", "phi", "pixtral", "qwen",
    "qwq", "smollm", "sonarpro", "sonnet", "starcoder", "tinyllama", "vicuna",
})
_PROVIDERS = frozenset({
    "alibaba", "amazon", "anthropic", "awsbedrock", "azure", "bedrock", "cerebras", "cohere",
    "dashscope", "deepinfra", "fireworks", "githubmodels", "google", "groq", "huggingface",
    "litellm", "llamacpp", "lmstudio", "localai", "meta", "mistralai", "moonshot", "moonshotai",
    "nvidia", "ollama", "openai", "openrouter", "perplexity", "replicate", "sambanova",
    "siliconflow", "together", "togetherai", "vertex", "vertexai", "vllm", "watsonx", "xai", "zai",
    "zhipu", "zhipuai",
})
# The words that may follow a family or a provider: a size, an edition or a channel.
_VARIANTS = frozenset({
    "ai", "air", "api", "audio", "base", "beta", "chat", "coder", "compatible", "deep", "distill",
    "exp", "experimental", "fast", "flash", "genai", "high", "image", "instant", "instruct", "it",
    "large", "latest", "lite", "low", "maverick", "max", "medium", "mini", "nano", "nemo", "next",
    "non", "omni", "oss", "plus", "preview", "pro", "realtime", "reasoner", "reasoning", "research",
    "scout", "small", "spark", "thinking", "tiny", "turbo", "ultra", "versatile", "vision", "vl",
})
# fmt: on
_O_SERIES = ("o1", "o3", "o4")  # These models of OpenAI's have no family name.
_STARTS = _FAMILIES | _PROVIDERS
_SEPARATORS = str.maketrans("-_./@:", "      ")
_DIGITS = str.maketrans("0123456789", " " * 10)


def is_model_or_provider(name: str) -> bool:
    """Whether a lowercase name is a model or a provider, with at most versions and variants added.

    For example, `claude-sonnet-4` and `azure-openai` are, and `gpt-pilot` is not.
    """
    parts = name.translate(_SEPARATORS).split()
    if parts and parts[0] in _O_SERIES:
        parts[0] = "gpt"
    words = [word for part in parts for word in _words_without_version(part)]
    return any(
        "".join(words[:length]) in _STARTS
        and all(word in _STARTS or word in _VARIANTS for word in words[length:])
        for length in (1, 2, 3)
    )


def _words_without_version(part: str) -> list[str]:
    """Return the words in one part of a model's name, without the version.

    One or two letters beside a digit belong to the version, as in `4o`, `k2` and `8x7b`.
    """
    words = part.translate(_DIGITS).split()
    return words if part.isalpha() else [word for word in words if len(word) > 2]
