"""Reads what the other detectors know from their files. None of their code is run."""

import ast
import json
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from . import ours, releases
from .finding import REGISTRY, REJECTED, Finding


class Knowledge(NamedTuple):
    agents: set[str] | None  # None for a peer that knows only CI providers.
    markers: set[str]  # Spelled as `ours.has_marker` takes them.


class Peer(NamedTuple):
    registry: str
    package: str
    read: Callable[[Path], Knowledge]  # From the folder that it is installed in.


def check(
    peer: Peer, release: releases.Release, rejected: dict[str, dict[str, str]]
) -> Iterator[Finding]:
    with tempfile.TemporaryDirectory(prefix="drift-") as name:
        folder = _download(peer, release.version, Path(name))
        why = release.deprecation or releases.inactivity(peer.package, folder)
        if why and peer.package not in rejected["deprecated"]:
            yield Finding(
                f"{peer.package} is deprecated: {why}",
                "Put its successor in tools/drift/peers.py. To go on reading this one, say why "
                f"under [deprecated] in {REJECTED}.",
            )
        try:
            known = peer.read(folder)
            if known.agents == set() or not known.markers:
                raise ValueError("it seems to know nothing")
        except (OSError, LookupError, SyntaxError, TypeError, ValueError) as error:
            remedy = f"Mend `{peer.read.__name__}` in tools/drift/peers.py."
            yield Finding(f"Its data cannot be read: {error!r}.", remedy)
            return
    for kind, names, have in (
        ("agents", known.agents or set(), ours.has_agent),
        ("markers", known.markers, ours.has_marker),
    ):
        if new := sorted(name for name in names if not have(name) and name not in rejected[kind]):
            yield Finding(
                f"It knows {kind} that we do not: {', '.join(new)}.",
                f"Add each to {REGISTRY} with its evidence, or say why not under [{kind}] in "
                f"{REJECTED}.",
            )


def _download(peer: Peer, version: str, folder: Path) -> Path:
    if peer.registry == "npm":
        releases.npm("install", "--ignore-scripts", "--prefix", folder, f"{peer.package}@{version}")
        return folder / "node_modules" / peer.package
    only_a_wheel = "--no-deps", "--only-binary=:all:", "--ignore-requires-python"
    releases.pip("install", *only_a_wheel, "--target", folder, f"{peer.package}=={version}")
    return folder


def _marker(name: str, value: str | None = None) -> str:
    return f"{name}={value}" if value else name


def _python_nodes(package: Path) -> list[ast.AST]:
    trees = [ast.parse(path.read_text("utf-8")) for path in package.rglob("*.py")]
    return [node for tree in trees for node in ast.walk(tree)]


def _assigned(nodes: list[ast.AST], name: str) -> ast.expr:
    for node in nodes:
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=target)], value=value)
                | ast.AnnAssign(target=ast.Name(id=target), value=ast.expr() as value)
            ) if target == name:
                return value
    raise LookupError(name)


def _strings(nodes: Iterable[ast.AST]) -> set[str]:
    return {n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)}


def read_agent_detector(folder: Path) -> Knowledge:
    """Reads agent-detector's agents and markers from its source code.

    In that code, a string in capitals is either a variable or a public name.
    """
    nodes = _python_nodes(folder / "agent_detector")
    texts = _strings(nodes) - _strings(ast.walk(_assigned(nodes, "__all__")))
    markers = {text for text in texts if re.fullmatch("[A-Z][A-Z0-9_]+", text)}
    for node in nodes:
        match node:
            case ast.Compare(
                left=ast.Call(args=[ast.Constant(value=name), *_]),
                ops=[ast.Eq()],
                comparators=[ast.Constant(value=value)],
            ) if name in markers:
                markers.add(_marker(name, value))
    return Knowledge(_strings(ast.walk(_assigned(nodes, "AgentName"))), markers)


def read_detect_agent(folder: Path) -> Knowledge:
    def markers(rule: dict[str, Any]) -> set[str]:
        if "conditions" in rule:
            return set().union(*map(markers, rule["conditions"]))
        if "path" in rule:
            return {f"file:{rule['path']}"}
        if rule["type"] == "no_tty":
            return set()
        pattern = rule.get("pattern", "")  # Only a plain word can be compared with our values.
        return {_marker(rule["name"], pattern if pattern.isalnum() else rule.get("value"))}

    agents = json.loads((folder / "detect_agent" / "agents.json").read_text("utf-8"))["agents"]
    rules = [agent["match"] for agent in agents]
    return Knowledge({agent["name"] for agent in agents}, markers({"conditions": rules}))


def read_client_signals(folder: Path) -> Knowledge:
    rows = ast.literal_eval(_assigned(_python_nodes(folder / "client_signals"), "KNOWN_MARKERS"))
    markers = {_marker(row["env"], value) for row in rows for value in row.get("values", [None])}
    return Knowledge({row["agent"] for row in rows}, markers)


def read_vercel(folder: Path) -> Knowledge:
    code = (folder / "dist" / "index.js").read_text("utf-8")
    constants = set(re.findall(r'^const \w+ = "(.+)";$', code, re.MULTILINE))
    paths = {text for text in constants if text.startswith("/")}
    tests = re.findall(r'process\.env\.(\w+)(?: === "(.*?)")?', code)
    markers = {_marker(*test) for test in tests} | {f"file:{path}" for path in paths}
    return Knowledge(constants - paths, markers)


def read_am_i_vibing(folder: Path) -> Knowledge:
    def markers(rule: Any) -> set[str]:
        if isinstance(rule, dict):
            return set().union(*map(markers, [*rule.get("any", []), *rule.get("all", [])]))
        return {rule if isinstance(rule, str) else _marker(*rule)}

    code = "".join(path.read_text("utf-8") for path in (folder / "dist").glob("*.mjs"))
    table = re.findall(r"^const providers = (\[.*?^\]);", code, re.MULTILINE | re.DOTALL)[0]
    providers = json.loads(re.sub(r"(?<=[\s{])(\w+): ", r'"\1": ', table))  # JSON quotes its keys.
    rules = [rule for provider in providers for rule in provider.get("envVars", [])]
    programs = {f"program:{name}" for each in providers for name in each.get("processChecks", [])}
    return Knowledge({each["id"] for each in providers}, markers({"any": rules}) | programs)


def read_ci_info(folder: Path) -> Knowledge:
    def markers(rule: Any) -> set[str]:
        if isinstance(rule, str):
            return {rule}
        if isinstance(rule, list):
            return set().union(*map(markers, rule))
        if "any" in rule:
            return markers(rule["any"])
        if "includes" in rule:
            return {_marker(rule["env"], rule["includes"])}
        return {_marker(name, value) for name, value in rule.items()}

    vendors = json.loads((folder / "vendors.json").read_text("utf-8"))
    return Knowledge(None, markers([vendor["env"] for vendor in vendors]))


PEERS = (
    Peer("pypi", "agent-detector", read_agent_detector),
    Peer("pypi", "detect-agent", read_detect_agent),
    Peer("pypi", "client-signals", read_client_signals),
    Peer("npm", "@vercel/detect-agent", read_vercel),
    Peer("npm", "am-i-vibing", read_am_i_vibing),
    Peer("npm", "ci-info", read_ci_info),
)
