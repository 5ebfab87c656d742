"""Reads a user's file into a model, and points errors at the line that caused them."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gonogo.spec.base import Json
from gonogo.spec.problems import BadInput, suggestion

M = TypeVar("M", bound=BaseModel)
Place = tuple[str | int, ...]

MAX_FILE_BYTES = 5_000_000
_HEADER = re.compile(r"\s*(\[\[?)([^\[\]=]+)\]\]?\s*(#.*)?$")
_KEY = re.compile(r"""\s*((?:[\w.-]|"[^"]*"|'[^']*')+)\s*=""")
_KEY_PART = re.compile(r""""([^"]*)"|'([^']*)'|([\w-]+)""")


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"is over {MAX_FILE_BYTES // 10**6} MB. Is it the right file?", path)
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise BadInput("is not UTF-8 text. Save it again as UTF-8.", path, line) from None
    except OSError as error:
        raise BadInput(f"cannot be read: {error.strerror}.", path) from None


@dataclass(frozen=True)
class Source:
    """A parsed file that remembers on which line each key stood."""

    path: Path
    data: Json
    lines: Mapping[Place, int] = field(default_factory=dict)

    def problem(self, message: str, *place: str | int) -> BadInput:
        prefixes = (place[:length] for length in range(len(place), 0, -1))
        line = next((self.lines[prefix] for prefix in prefixes if prefix in self.lines), None)
        return BadInput(message, self.path, line)

    def validate(self, model: type[M]) -> M:
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            # A mistyped key also causes a "missing" error, and is the better one to show.
            first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
            raise self.problem(explain(first, model), *first["loc"]) from None


def explain(error: ErrorDetails, model: type[BaseModel]) -> str:
    names = [part for part in error["loc"] if isinstance(part, str) and "[" not in part]
    name = ".".join(names)
    match error["type"]:
        case "extra_forbidden":
            known = _fields_at(model, names[:-1])
            return f'"{names[-1]}" is not a field here. {suggestion(names[-1], known)}'
        case "missing":
            return f'"{name}" is missing. Add it.'
        case "value_error":
            reason = error["msg"].removeprefix("Value error, ")
            return f"{name}: {reason}" if name and not isinstance(error["loc"][-1], int) else reason
    wanted = error["msg"].removeprefix("Input ").replace("a valid tuple", "a list")
    wanted = re.sub(r"a valid dictionary.*", "a table of keys and values", wanted)
    return f'"{name}" is {error["input"]!r:.80}, but {wanted[0].lower()}{wanted[1:]}.'


def _fields_at(model: type[BaseModel], names: list[str]) -> list[str]:
    fields = {info.alias or name: info for name, info in model.model_fields.items()}
    for index, name in enumerate(names):
        if name in fields and (inner := next(_models_in(fields[name].annotation), None)):
            return _fields_at(inner, names[index + 1 :])
    return list(fields)


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def read_json(path: Path) -> Source:
    text = read_text(path)
    try:
        data = json.loads(text) if text.strip() else {}
    except RecursionError:
        raise BadInput("is nested too deeply to read. Flatten it.", path) from None
    except json.JSONDecodeError as error:
        advice = "JSON takes no comments, no trailing commas and only straight double quotes."
        reason = f"{error.msg} at column {error.colno}"
        raise BadInput(f"is not valid JSON: {reason}. {advice}", path, error.lineno) from None
    if not isinstance(data, dict):
        raise BadInput("should hold one JSON object, in braces.", path, 1)
    return Source(path, data)


def read_toml(path: Path) -> Source:
    text = read_text(path)
    try:
        return Source(path, tomllib.loads(text), _toml_lines(text))
    except RecursionError:
        raise BadInput("is nested too deeply to read. Flatten it.", path) from None
    except ValueError as error:
        found = re.search(r" \(at line (\d+), column (\d+)\)$", str(error))
        if not found:
            raise BadInput(f"is not valid TOML: {error}.", path) from None
        line = int(found[1])
        shown = text.split("\n")[line - 1].strip()
        reason = f"{str(error)[: found.start()]} at column {found[2]}"
        raise BadInput(f"is not valid TOML: {reason}. Mend: {shown!r:.100}", path, line) from None


def _toml_lines(text: str) -> dict[Place, int]:
    """tomllib keeps no positions, so find the headers and keys in text that it accepted."""
    lines: dict[Place, int] = {}
    repeats: Counter[Place] = Counter()
    table: Place = ()
    in_string = False
    for number, line in enumerate(text.split("\n"), start=1):
        if not in_string and (header := _HEADER.match(line)):
            table = _key_parts(header[2])
            if header[1] == "[[":
                repeats[table] += 1
                table = (*table, repeats[table] - 1)
            lines.setdefault(table, number)
        elif not in_string and (key := _KEY.match(line)):
            lines.setdefault(table + _key_parts(key[1]), number)
        in_string ^= (line.count('"""') + line.count("'''")) % 2 == 1
    return lines


def _key_parts(dotted: str) -> Place:
    return tuple("".join(groups) for groups in _KEY_PART.findall(dotted))
