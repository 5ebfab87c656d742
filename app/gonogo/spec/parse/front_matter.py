"""Markdown front matter as people write it, which is often not quite YAML.

Each field is read on its own. A description may hold colons and run over unindented lines, but it
can never swallow a field that restricts the agent.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gonogo.spec.parse.source import Place, Source
from gonogo.spec.parse.yaml_source import parse_yaml
from gonogo.spec.problems import BadInput, nearest

_FENCED = re.compile(r"(\s*)---+[ \t]*\n(.*?)^---+[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"""(\s*)["']?([A-Za-z_][\w-]*)["']?\s*[:=：](.*)""")
_PROSE = ("description", "use_when", "goal")
_SPEAKERS = ("user", "assistant", "http", "https")


@dataclass
class _Field:
    key: str
    line: int
    lines: list[str]

    @property
    def is_plain_prose(self) -> bool:
        return self.key in _PROSE and not re.match(r"\s*[|>][+-]?\d?\s*(#.*)?$", self.lines[0])


def has_front_matter(text: str) -> bool:
    return text.lstrip().startswith("---")


def split_front_matter(text: str) -> tuple[str, str]:
    """The fields as text, if there are any, and the body."""
    fenced = _FENCED.match(text)
    return (fenced[2], text[fenced.end() :]) if fenced else ("", text)


def read_front_matter(
    text: str, path: Path, known: Collection[str], restricting: Collection[str] = ()
) -> tuple[Source, str]:
    """Returns the fields and the body."""
    fenced = _FENCED.match(text)
    if not fenced:
        what = "has no closing" if has_front_matter(text) else "does not start with a"
        raise BadInput(f'{what} "---" line. Put the fields between two such lines.', path, 1)
    _refuse_stray_fence(text, fenced.end(), path, restricting)
    data: dict[str, Any] = {}
    lines: dict[Place, int] = {}
    first_line = fenced[1].count("\n") + 2
    for field in _split(fenced[2], first_line, path, known, restricting):
        if field.key not in known:
            # The caller refuses it or passes it over, so its syntax does not matter.
            lines.setdefault((field.key,), field.line)
            data[field.key] = _prose(field)
            continue
        if field.key in data:
            raise BadInput(f'"{field.key}" is given twice. Keep one.', path, field.line)
        lines[(field.key,)] = field.line
        data[field.key] = _value(field, path, lines)
    return Source(path, data, lines), text[fenced.end() :].strip()


def _refuse_stray_fence(
    text: str, body_start: int, path: Path, restricting: Collection[str]
) -> None:
    """A "---" inside a description would leave the fields after it in the prompt."""
    rest, fence, _ = text[body_start:].partition("\n---")
    keys = (found[2] for line in rest.split("\n") if (found := _KEY.match(line)) and not found[1])
    if fence and "```" not in rest and (key := next((k for k in keys if k in restricting), None)):
        message = f'this "---" ends the fields before "{key}". Remove it, or move "{key}" above it.'
        raise BadInput(message, path, text.count("\n", 0, body_start))


def _split(
    block: str, first_line: int, path: Path, known: Collection[str], restricting: Collection[str]
) -> list[_Field]:
    fields: list[_Field] = []
    for number, line in enumerate(block.split("\n"), start=first_line):
        found = _KEY.match(line)
        indent, key, rest = found.groups() if found else ("", "", "")
        in_prose = bool(fields) and fields[-1].is_plain_prose
        restricts = in_prose and bool(key) and bool(nearest(key, restricting, cutoff=0.8))
        if restricts and indent:
            message = f'"{key}" is indented, so it would be read as text. Move it to the margin.'
            raise BadInput(message, path, number)
        looks_like_field = key in known or (key[:1].islower() and key not in _SPEAKERS)
        if key and not indent and (not in_prose or restricts or looks_like_field):
            fields.append(_Field(key, number, [rest]))
        elif fields:
            fields[-1].lines.append(line)
        elif line.strip() and not line.lstrip().startswith("#"):
            raise BadInput('expected a field, such as "id: my-agent", at the margin.', path, number)
    return fields


def _value(field: _Field, path: Path, lines: dict[Place, int]) -> Any:
    text = "\n".join(field.lines)
    if field.is_plain_prose and not text.lstrip().startswith(('"', "'")):
        return _prose(field)
    try:
        data, found = parse_yaml(f"{field.key}: {text.lstrip(' ')}", path, field.line)
        if len(data) > 1:
            stray = list(data)[1]
            raise BadInput(f'"{stray}" is not a field. Remove it.', path, found[(stray,)])
    except BadInput:
        if field.is_plain_prose:
            return _prose(field)
        raise
    lines |= found
    return data[field.key]


def _prose(field: _Field) -> str:
    kept = (line.strip() for line in field.lines if not line.startswith("#"))
    return " ".join(filter(None, kept))
