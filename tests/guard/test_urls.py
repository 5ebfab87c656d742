"""Verdicts only: nothing here opens a connection."""

import pytest

from gonogo.guard.verdict import Allowed, Asks, Denied
from gonogo.workspace.network.addresses import is_private


@pytest.mark.parametrize(
    ("pattern", "url", "is_allowed"),
    [
        ("domain:docs.test", "https://DOCS.test./a", True),
        ("domain:docs.test", "https://www.docs.test/", True),
        ("domain:docs.test", "https://user.docs.test/", False),
        ("domain:docs.test", "https://docs.test.evil.test/", False),
        ("domain:docs.test", "https://evil.test/#docs.test", False),
        ("domain:*.docs.test", "https://a.docs.test/", True),
        ("domain:docs.test:8000", "http://docs.test:8001/", False),
        ("domain:[::1]:8000", "http://[::1]:8000/", True),
        ("https://docs.test/v2/*", "https://docs.test/v2/a?b", True),
        ("https://docs.test/v2/*", "https://docs.test/v2/%2e%2e/admin", False),
    ],
)
def test_allow_patterns(project, pattern, url, is_allowed):
    verdict = project.task([f"web_fetch({pattern})"]).judge("web_fetch", url=url)
    assert isinstance(verdict, Allowed if is_allowed else Asks)


def test_a_denied_domain_binds_subdomains_and_the_browser(project):
    task = project.task(["screenshot"], deny=["web_fetch(domain:bücher.test)"])
    assert isinstance(task.judge("screenshot", url="http://a.xn--bcher-kva.test:81/"), Denied)


@pytest.mark.parametrize(
    "url",
    [
        "file:///a",
        "docs.test",
        "http://docs.test@evil.test/",
        "http://a.test\\.b.test",
        "http://a:x",
    ],
)
def test_odd_urls_are_refused(project, url):
    assert project.task(["web_fetch"]).judge("web_fetch", url=url).rule == "address"


def test_a_local_address_needs_a_rule_that_names_it(project):
    task = project.task(["web_fetch", "web_fetch(domain:*)", "web_fetch(domain:127.0.0.1:3000)"])
    assert task.judge("web_fetch", url="http://127.0.0.1:3000/") == Allowed()
    for url in ("http://127.0.0.1:3001/", "http://localhost:3000/", "http://[::1]/"):
        assert task.judge("web_fetch", url=url).rule == "private-address"


@pytest.mark.parametrize(
    "ip",
    [
        "10.1.2.3",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_private_ranges(ip):
    assert is_private(ip)


def test_public_ranges():
    assert not any(map(is_private, ["11.0.0.1", "2600::1", "64:ff9b::b00:1"]))
