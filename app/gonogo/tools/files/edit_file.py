import re

from pydantic import Field

from gonogo.tools.base import Outcome
from gonogo.tools.files.changing import (
    ChangingTool,
    PathArguments,
    Rewrite,
    is_utf8,
    with_endings_of,
)


class EditArguments(PathArguments):
    old: str = Field(min_length=1)
    new: str
    replace_all: bool = False


class EditFile(ChangingTool[EditArguments]):
    name = "edit_file"
    description = (
        "In a file that you have read, replace `old` with `new`. `old` is exact text, without "
        "line numbers, and must occur once unless replace_all."
    )
    Arguments = EditArguments

    def rewrite(self, arguments: EditArguments, name: str, old: bytes | None) -> Rewrite | Outcome:
        if old is None:
            return Outcome.error(f"{name} does not exist. Create it with write_file.")
        if arguments.old == arguments.new:
            return Outcome.error("`old` and `new` are the same, so there is nothing to change.")
        if not (arguments.old + arguments.new).isascii() and not is_utf8(old):
            return Outcome.error(
                f"{name} is not UTF-8. Keep `old` and `new` to ASCII, so that its other bytes "
                "keep their meaning."
            )
        lines = re.split(rb"\r?\n", arguments.old.encode())
        pattern = re.compile(rb"\r?\n".join(map(re.escape, lines)))
        first = pattern.search(old)
        if first is None:
            return Outcome.error(f"`old` is not in {name}. {_why_not(arguments.old, old)}")
        line = _line_at(old, first.start())
        if not arguments.replace_all and (second := pattern.search(old, first.end())):
            return Outcome.error(
                f"`old` occurs more than once in {name}, first at lines {line} and "
                f"{_line_at(old, second.start())}. Add the text around it, or set replace_all."
            )
        new = with_endings_of(first[0] if lines[1:] else old, arguments.new.encode())
        content, count = pattern.subn(lambda _: new, old)
        where = f"at line {line}" if count == 1 else f"in {count} places"
        return Rewrite(content, f"Edited {name} {where}.")


def _line_at(content: bytes, position: int) -> int:
    return content.count(b"\n", 0, position) + 1


def _why_not(wanted: str, content: bytes) -> str:
    if re.match(r"\d+\t", wanted):
        return "Leave out the line numbers that read_file adds."
    words = wanted.encode().split()
    if words and (found := re.search(rb"\s+".join(map(re.escape, words)), content)):
        line = _line_at(content, found.start())
        return f"Line {line} starts the same text with other white space. Copy it exactly."
    return "Read that part again and copy it exactly."
