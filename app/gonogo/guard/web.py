"""Judges URLs and searches."""

import posixpath
import re
from fnmatch import fnmatchcase
from urllib.parse import unquote

from gonogo.guard.policy import BROWSERS, Policy, asked_by, denied_by, first
from gonogo.guard.verdict import Denied, Verdict
from gonogo.spec.config.rules import Rule
from gonogo.tools.web.addresses import Address
from gonogo.workspace.network.addresses import normal_host

_PATTERN = re.compile(r"(?:domain:\s*)?(?:(\w+)://)?(\[.*?\]|[^/:]+)(?::(\d+|\*))?(/.*)?")


def judge_url(policy: Policy, url: str, tool: str | None, is_private: bool = False) -> Verdict:
    """With no tool, as for a redirect, the allow rules of both web tools count."""
    try:
        address = Address.parse(url)
    except ValueError as error:
        return Denied("address", f"{url!r:.200} cannot be opened. {error}")

    def restricting(rules: tuple[Rule, ...]) -> Rule | None:
        own = (each for each in rules if each.tool in (BROWSERS if each.pattern else (tool,)))
        return first(own, lambda pattern: _covers(pattern, address, widely=True))

    if rule := restricting(policy.deny):
        return denied_by(rule, f"opening {address.authority}")
    allowing = [rule for rule in policy.allow if rule.tool in ((tool,) if tool else BROWSERS)]
    offer = f"{tool or 'web_fetch'}(domain:{address.authority})"
    if (is_private or address.is_plainly_private) and not any(
        rule.pattern and _covers(rule.pattern, address, exactly=True) for rule in allowing
    ):
        return Denied(
            "private-address",
            f"{address.authority} is a local or private address. Go on without it; only the allow "
            f"rule {offer} opens it.",
        )
    is_allowed = first(allowing, lambda pattern: _covers(pattern, address)) is not None
    verdict = policy.by_posture(f"opening {address.authority}", is_allowed, [offer])
    return asked_by(restricting(policy.ask), verdict)


def judge_search(policy: Policy, query: str) -> Verdict:
    def matching(rules: tuple[Rule, ...]) -> Rule | None:
        own = (rule for rule in rules if rule.tool == "web_search")
        return first(own, lambda pattern: fnmatchcase(query.lower(), pattern.lower()))

    if rule := matching(policy.deny):
        return denied_by(rule, "this search")
    is_allowed = matching(policy.allow) is not None
    verdict = policy.by_posture("searching the web", is_allowed, ["web_search"])
    return asked_by(matching(policy.ask), verdict)


def _covers(pattern: str, address: Address, *, widely: bool = False, exactly: bool = False) -> bool:
    """`widely` takes in subdomains and either scheme; `exactly` takes no wildcard for the host."""
    found = _PATTERN.fullmatch(pattern)
    if not found:
        # A restriction that cannot be read restricts everything.
        return widely
    scheme, host, port, path = found.groups()
    try:
        host = normal_host(host.strip("[]"))
    except UnicodeError:
        return widely
    hosts = [host, f"*.{host}" if widely else f"www.{host}"]
    is_host = address.host == host or (
        not exactly and any(fnmatchcase(address.host, each) for each in hosts)
    )
    asked = posixpath.normpath("/" + unquote(address.path.partition("?")[0]).lstrip("/"))
    is_path = path in (None, "/") or any(fnmatchcase(each, path) for each in (asked, f"{asked}/"))
    is_port = port in (None, "*", str(address.port))
    return is_host and is_port and is_path and (widely or scheme in (None, address.scheme))
