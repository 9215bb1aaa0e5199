"""Three header readers that mirror other projects, for programs that migrate from them."""

from __future__ import annotations

from .._detection import state
from .._records import OTHER, Claim, Detection, Record
from .identify import Classification, classify_values
from .user_agents import LLM_CLIENTS
from .wire import (
    DEFAULT_PREFIX,
    HTTP_TOKEN,
    Headers,
    argument_error,
    header_text,
    read_headers,
)

# The names that agent-detector accepts, but that are only aliases in our registry.
_AGENT_DETECTOR_ALIASES = ("augment-cli", "copilot-cli", "cursor-cli")


class LlmClient(Record):
    """An LLM vendor's client, known by the start of its User-Agent.

    Attributes:
        kind: Always `agent`.
        vendor: `claude`, `openai`, `cursor` or `windsurf`.
        label: A name to show, such as `ChatGPT`.
        suggested_id: `agent:` and the vendor.
    """

    kind: str
    vendor: str
    label: str
    suggested_id: str


def parse_invoking_agent(
    user_agent: str | None, *, expected_product: str | None = None
) -> Detection | None:
    """Read exactly `<product>/<version> AI-Agent/<name>`, as agent-detector does.

    New code should use `identify_caller`, which reads this form and many others.

    Args:
        user_agent: The User-Agent header, or None.
        expected_product: If given, a header with any other product gives None.

    Returns:
        A Detection with the registry's name for the agent, or None for any other header.

    Raises:
        ValueError: If `expected_product` is empty or is not a string.
    """
    if expected_product is not None and not (
        isinstance(expected_product, str) and expected_product
    ):
        raise ValueError("expected_product must be None or a product's name")
    parts = header_text(user_agent).split()
    if len(parts) != 2:
        return None
    product, _, version = parts[0].partition("/")
    token, _, spelling = parts[1].partition("/")
    registry = state.registry
    if not (
        HTTP_TOKEN.fullmatch(product)
        and HTTP_TOKEN.fullmatch(version)
        and expected_product in (None, product)
        and token == "AI-Agent"
        and (spelling in registry.agents or spelling in (OTHER, *_AGENT_DETECTOR_ALIASES))
    ):
        return None
    agent = registry.find(spelling) or registry.entry(OTHER)
    claim = Claim(agent.name, "high", "user-agent", "User-Agent")
    return Detection(
        **claim._asdict(),
        vendor=agent.vendor,
        operator="agent",
        stack=(agent.name,),
        claims=(claim,),
    )


def classify_user_agent(user_agent: str | None) -> LlmClient | None:
    """Find the LLM client whose prefix starts a User-Agent, as ez_logs_agent does.

    New code should use `identify_caller`, which also tells Claude Code from Claude.

    Args:
        user_agent: The User-Agent header, or None.

    Returns:
        The client, or None if no prefix matches.
    """
    header = header_text(user_agent).lower()
    for prefixes, vendor, label in LLM_CLIENTS:
        if header.startswith(prefixes):
            return LlmClient("agent", vendor, label, f"agent:{vendor}")
    return None


def classify_request(headers: Headers, *, header_prefix: str = DEFAULT_PREFIX) -> Classification:
    """Label a request by its client headers alone, as client-signals does.

    New code should use `identify_caller`, which knows every registered agent and also reads the
    User-Agent.

    Args:
        headers: A request's headers: any mapping, in any letter case.
        header_prefix: What comes before `-Client-` in the headers' names: `Fly` by default.

    Returns:
        The request's operator and agent, each from a fixed set of values.

    Raises:
        TypeError: If `headers` is not a mapping.
        ValueError: If `header_prefix` cannot start a header's name.
    """
    if error := argument_error(headers, header_prefix):
        del headers
        raise error
    return classify_values(read_headers(headers, header_prefix))
