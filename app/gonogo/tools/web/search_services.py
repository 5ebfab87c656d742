"""What each search service is asked, and how its answer is read."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, urlsplit

from gonogo.spec.config.settings import WebSearchSettings
from gonogo.spec.environment import read_token
from gonogo.tools.web.downloads import DownloadFailed

MAX_HITS = 10
_DUCKDUCKGO = "https://html.duckduckgo.com/html/"
_BRAVE = "https://api.search.brave.com/res/v1/web/search"
_ATOM = {"": "http://www.w3.org/2005/Atom"}
_CROSSREF_FIELDS = "DOI,title,author,issued,container-title,abstract"
_ARXIV_FIELD = re.compile(r"\b(ti|au|abs|co|jr|cat|rn|all):\S")
_SNIPPET_CHARS, _ABSTRACT_CHARS = 600, 1_200


class Busy(DownloadFailed):
    """The same search may work later."""

    def __init__(self, why: str = "it is limiting automated searches", wait_s: float = 0) -> None:
        super().__init__(why)
        self.wait_s = wait_s


class Hit(NamedTuple):
    title: str
    url: str
    about: str


@dataclass(frozen=True, slots=True)
class Search:
    url: str
    fields: dict[str, str]
    read: Callable[[bytes], list[Hit]]
    headers: dict[str, str] = field(default_factory=dict)
    is_form: bool = False


def search_of(service: str, query: str, settings: WebSearchSettings) -> Search:
    """Raises DownloadFailed where the settings do not allow it."""
    key_name, rows = settings.api_key_env, str(MAX_HITS)
    match service:
        case "duckduckgo":
            return Search(settings.url or _DUCKDUCKGO, {"q": query}, _duckduckgo, is_form=True)
        case "brave":
            key = _key(key_name or "BRAVE_API_KEY")
            headers = {"X-Subscription-Token": key, "Accept": "application/json"}
            return Search(settings.url or _BRAVE, {"q": query}, _brave, headers)
        case "searxng" if settings.url:
            url = settings.url.rstrip("/").removesuffix("/search") + "/search"
            headers = {"Authorization": f"Bearer {_key(key_name)}"} if key_name else {}
            return Search(url, {"q": query, "format": "json"}, _searxng, headers)
        case "arxiv" if settings.arxiv_url:
            fields = {"search_query": _arxiv_query(query), "max_results": rows}
            return Search(settings.arxiv_url, fields, _arxiv)
        case "crossref" if settings.crossref_url:
            fields = {"query.bibliographic": query, "rows": rows, "select": _CROSSREF_FIELDS}
            return Search(settings.crossref_url, fields, _crossref)
    raise DownloadFailed("[web_search] in the settings has no url for it")


def _key(name: str) -> str:
    if not (key := read_token(name)):
        raise DownloadFailed(f"the variable {name} holds no key")
    return key


def _brave(content: bytes) -> list[Hit]:
    results = json.loads(content).get("web", {}).get("results", [])
    return [_page(each, "description") for each in results]


def _searxng(content: bytes) -> list[Hit]:
    answer = json.loads(content)
    if not answer["results"] and answer.get("unresponsive_engines"):
        raise Busy("the engines behind it did not answer")
    return [_page(each, "content") for each in answer["results"]]


def _page(result: dict[str, Any], snippet_key: str) -> Hit:
    snippet = html.unescape(re.sub(r"</?(strong|b)>", "", result.get(snippet_key) or ""))
    title = html.unescape(result.get("title") or "")
    return Hit(title, str(result["url"]), snippet[:_SNIPPET_CHARS])


def _duckduckgo(content: bytes) -> list[Hit]:
    from bs4 import BeautifulSoup

    page = BeautifulSoup(content.decode(errors="replace"), "html.parser")
    if page.select_one("[class*=anomaly-modal]"):
        raise Busy
    hits = []
    for result in page.select(".result:not(.result--ad)"):
        if link := result.select_one("a.result__a[href]"):
            # A link is direct, or goes through a page that counts clicks.
            target = str(link["href"])
            url = parse_qs(urlsplit(target).query).get("uddg", [target])[0]
            snippet = result.select_one(".result__snippet")
            summary = _line(snippet.get_text()) if snippet else ""
            hits.append(Hit(_line(link.get_text()), url, summary[:_SNIPPET_CHARS]))
    if not hits and not page.select_one("[class*=no-results]"):
        raise ValueError("neither results nor the notice that there are none")
    return hits


def _arxiv_query(query: str) -> str:
    """arXiv wants a field for each term, and an operator between them."""
    if _ARXIV_FIELD.search(query):
        return query
    terms = re.findall(r'"[^"]+"|\w+', query)
    return " AND ".join(f"all:{term}" for term in terms if term not in ("AND", "OR", "ANDNOT"))


def _arxiv(content: bytes) -> list[Hit]:
    from xml.etree.ElementTree import fromstring

    feed = fromstring(content)
    if not feed.tag.endswith("}feed"):
        raise ValueError("no feed")
    hits = []
    for entry in feed.findall("entry", _ATOM):
        url, title, date, abstract = (
            _line(entry.findtext(name, "", _ATOM))
            for name in ("id", "title", "published", "summary")
        )
        if "/api/errors" in url:
            raise DownloadFailed(f"it refused the query: {abstract:.200}")
        authors = [each.text or "" for each in entry.findall("author/name", _ATOM)]
        pdf = [f"PDF: {each.get('href')}" for each in entry.findall("link[@title='pdf']", _ATOM)]
        hits.append(_paper(title, url, authors, [date[:4], *pdf], abstract))
    return hits


def _crossref(content: bytes) -> list[Hit]:
    def plain(markup: str) -> str:
        spaced = re.sub(r"</(jats:)?(p|title)>", " ", markup)
        return _line(html.unescape(re.sub(r"</?[a-z][^<>]*>", "", spaced)))

    hits = []
    for work in json.loads(content)["message"]["items"]:
        authors = [each.get("family") or each.get("name", "") for each in work.get("author", [])]
        dates = work.get("issued", {}).get("date-parts", [])
        year = [str(date[0]) for date in dates if date and date[0]]
        facts = [*year, *map(plain, work.get("container-title", [])[:1])]
        title, url = " / ".join(work.get("title", [])), f"https://doi.org/{quote(work['DOI'])}"
        hits.append(_paper(plain(title), url, authors, facts, plain(work.get("abstract", ""))))
    return hits


def _paper(title: str, url: str, authors: list[str], facts: list[str], abstract: str) -> Hit:
    named = ", ".join(authors[:3]) + " et al." * (len(authors) > 3)
    byline = " · ".join(filter(None, [named, *facts]))
    return Hit(title, url, f"{byline:.400}\n{abstract[:_ABSTRACT_CHARS]}".strip())


def _line(text: str) -> str:
    return " ".join(text.split())
