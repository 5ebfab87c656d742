import asyncio
import html
import json
import os
import re
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from pydantic import Field

from gonogo.spec.base import Frozen
from gonogo.spec.config.settings import WebSearchSettings
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome
from gonogo.tools.web.downloads import DownloadFailed, body_of, web_client

_DUCKDUCKGO = "https://html.duckduckgo.com/html/"
_BRAVE = "https://api.search.brave.com/res/v1/web/search"
_MAX_HITS = 10
_LIMITED = "it is limiting automated searches. Try later; [web_search] can name another engine"


class SearchArguments(Frozen):
    query: str = Field(min_length=1, max_length=400)


class _Hit(NamedTuple):
    title: str
    url: str
    snippet: str


class WebSearch(TypedTool[SearchArguments]):
    name = "web_search"
    description = (
        "Search the web. Gives titles, URLs and snippets; fetch a page before you cite it."
    )
    Arguments = SearchArguments

    def accesses(self, arguments: SearchArguments) -> list[Access]:
        return [Access("search", arguments.query)]

    async def run(self, arguments: SearchArguments, context: Context) -> Outcome:
        settings = context.spec.settings.web_search
        try:
            content = await _ask(settings, arguments.query)
            hits = await asyncio.to_thread(_read, settings.engine, content)
        except DownloadFailed as why:
            return Outcome.error(f"The search with {settings.engine} failed: {why}.")
        entries = (
            f"{number}. {hit.title:.200}\n{hit.url:.2000}\n{hit.snippet:.600}".rstrip()
            for number, hit in enumerate(hits[:_MAX_HITS], start=1)
        )
        return Outcome("\n\n".join(entries) or "[No results.]", source=f"search {arguments.query}")


async def _ask(settings: WebSearchSettings, query: str) -> bytes:
    async with web_client(uses_proxy=True) as client:
        if settings.engine == "duckduckgo":
            request = client.stream("POST", settings.url or _DUCKDUCKGO, data={"q": query})
        elif settings.engine == "brave":
            headers = {"X-Subscription-Token": _key(settings.api_key_env or "BRAVE_API_KEY")}
            headers["Accept"] = "application/json"
            url = settings.url or _BRAVE
            request = client.stream("GET", url, params={"q": query}, headers=headers)
        elif settings.url:
            url = settings.url.rstrip("/").removesuffix("/search") + "/search"
            name = settings.api_key_env
            headers = {"Authorization": f"Bearer {_key(name)}"} if name else {}
            params = {"q": query, "format": "json"}
            request = client.stream("GET", url, params=params, headers=headers)
        else:
            raise DownloadFailed("[web_search] in the settings has no url")
        async with request as response:
            if response.status_code in (202, 429):
                raise DownloadFailed(_LIMITED)
            if response.status_code != 200:
                raise DownloadFailed(f"it answered HTTP {response.status_code}")
            return await body_of(response)


def _key(name: str) -> str:
    key = os.environ.get(name, "").strip()
    # The HTTP library would quote a malformed key in its error.
    if not re.fullmatch(r"[!-~]+", key):
        raise DownloadFailed(f"the variable {name} holds no key")
    return key


def _read(engine: str, content: bytes) -> list[_Hit]:
    try:
        if engine == "duckduckgo":
            return _from_duckduckgo(content)
        answer = json.loads(content)
        if engine == "searxng":
            return [_from_json(each, "content") for each in answer["results"]]
        return [
            _from_json(each, "description") for each in answer.get("web", {}).get("results", [])
        ]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise DownloadFailed("its answer is not in the form expected") from None


def _from_json(result: dict[str, Any], snippet_key: str) -> _Hit:
    snippet = html.unescape(re.sub(r"</?(strong|b)>", "", result.get(snippet_key) or ""))
    return _Hit(html.unescape(result.get("title") or ""), str(result["url"]), snippet)


def _from_duckduckgo(content: bytes) -> list[_Hit]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(content.decode(errors="replace"), "html.parser")
    if page.select_one("[class*=anomaly-modal]"):
        raise DownloadFailed(_LIMITED)
    hits = []
    for result in page.select(".result:not(.result--ad)"):
        if link := result.select_one("a.result__a[href]"):
            # A link is direct, or goes through a page that counts clicks.
            target = str(link["href"])
            url = parse_qs(urlsplit(target).query).get("uddg", [target])[0]
            snippet = result.select_one(".result__snippet")
            summary = " ".join(snippet.get_text().split()) if snippet else ""
            hits.append(_Hit(" ".join(link.get_text().split()), url, summary))
    if not hits and not page.select_one("[class*=no-results]"):
        raise ValueError("neither results nor the notice that there are none")
    return hits
