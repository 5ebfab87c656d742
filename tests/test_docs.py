"""The examples in the README and the manual load or run, and their links lead somewhere."""

import re
import shlex
import tomllib
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from gonogo.cli.parser import build_parser
from gonogo.spec.agent.file import declared_id
from gonogo.spec.config.registry import Registry
from gonogo.spec.config.settings import Settings
from gonogo.spec.evals.projects import read_project
from gonogo.spec.mission.tasks import Mission

ROOT = Path(__file__).parents[1]
PAGES = {
    page: MarkdownIt("commonmark").enable("table").parse(page.read_text())
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def fences(page, *languages):
    return [t.content for t in PAGES[page] if t.type == "fence" and t.info in languages]


def inlines(page):
    return [child for token in PAGES[page] for child in token.children or ()]


def examples(*languages):
    return [
        pytest.param(page, text, id=f"{page.name}-{number}")
        for page in PAGES
        for number, text in enumerate(fences(page, *languages), start=1)
    ]


@pytest.fixture
def agents_of(project):
    """Writes a page's agents, which its other examples may name."""

    def write(page):
        for text in fences(page, "markdown"):
            if name := declared_id(text):
                project.write(f".gonogo/agents/{name}.md", text)

    return write


@pytest.mark.parametrize(("page", "text"), examples("toml"))
def test_toml_loads(project, gonogo, agents_of, page, text):
    agents_of(page)
    keys = tomllib.loads(text).keys()
    if keys <= Registry.model_fields.keys():
        name = "registry.toml"
    elif keys <= Settings.model_fields.keys():
        name = "settings.toml"
    else:
        assert keys <= {"task", *Mission.model_fields}
        name = "missions/example.toml"
    gonogo("lint", project.write(f".gonogo/{name}", text))


@pytest.mark.parametrize(("page", "text"), examples("markdown", "yaml"))
def test_agents_load_and_cases_can_pass_and_fail(project, gonogo, agents_of, page, text):
    agents_of(page)
    if place := re.match(r"# (\.gonogo/agents/([\w-]+)[./]evals\.yaml)\n", text):
        project.write(place[1], text)
        cases = [f"--case={name}" for name in re.findall(r"^  - name: (\S+)", text, re.MULTILINE)]
        gonogo("eval", place[2], "--check", "--trust", *cases)
    elif text.startswith("patches:"):
        project.write(
            ".gonogo/eval-projects/shop/pages.py", "def last(items):\n    return items[-1]"
        )
        path = project.write(".gonogo/eval-projects/shop.yaml", text)
        patched = read_project("shop", path).with_patches(["past-the-end"])
        assert "items[len(items)]" in patched["pages.py"]
    else:
        # YAML that is no file of cases is a part of a contract.
        whole = text if text.startswith("---") else f"---\nid: x\nuse_when: Always.\n{text}---\n"
        gonogo("lint", project.write("example.md", whole))


def command_lines(page):
    """Whole lines from code blocks, and from the text those that have no blank to fill in."""
    blocks = "\n".join(fences(page, "sh", "bash", "console", "shell")).replace("\\\n", " ")
    spans = [each.content for each in inlines(page) if each.type == "code_inline"]
    for is_whole, lines in ((True, blocks.splitlines()), (False, spans)):
        for line in lines:
            if found := re.match(r"(?:\$ )?(?:[A-Z_]+=\S+ )*gonogo (.+)", line.strip()):
                lexer = shlex.shlex(found[1], posix=True, punctuation_chars=True)
                lexer.whitespace_split = True
                words = []
                while (word := lexer.get_token()) and word[0] not in "|&;<>":
                    words.append(word)
                yield words, is_whole


@each_page
def test_command_lines_parse(page, capsys):
    parser = build_parser()
    for words, is_whole in command_lines(page):
        try:
            parser.parse_args(words)
        except SystemExit as stop:
            if stop.code and is_whole:
                pytest.fail(f"gonogo {shlex.join(words)}: {capsys.readouterr().err}")
            # The text may name a command without its arguments, but only real commands and flags.
            with pytest.raises(SystemExit, match="0"):
                parser.parse_args([words[0], "--help"])
            usage = capsys.readouterr().out
            flags = re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))
            assert [flag for flag in flags if not re.search(rf"{flag}\b", usage)] == [], words


def anchors(page):
    tokens = PAGES[page]
    titles = (tokens[i + 1].content for i, t in enumerate(tokens) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@each_page
def test_relative_links_resolve(page):
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inlines(page)]
    targets += re.findall(r'<(?:img|a)\b[^>]*(?:src|href)="([^"]+)"', page.read_text())
    broken = []
    for target in (each for each in targets if each and ":" not in each):
        name, _, anchor = target.partition("#")
        path = (page.parent / name).resolve() if name else page
        if not path.exists() or (anchor and path in PAGES and anchor not in anchors(path)):
            broken.append(target)
    assert broken == []
