from codecs import BOM_UTF8

from gonogo.tools.base import Outcome
from gonogo.tools.files.changing import (
    ChangingTool,
    PathArguments,
    Rewrite,
    is_utf8,
    why_not_text,
    with_endings_of,
)


class WriteArguments(PathArguments):
    content: str


class WriteFile(ChangingTool[WriteArguments]):
    name = "write_file"
    description = "Create a file and its folders, or replace all of a file that you have read."
    Arguments = WriteArguments

    def rewrite(self, arguments: WriteArguments, name: str, old: bytes | None) -> Rewrite | Outcome:
        content = arguments.content.encode()
        lines = f"{len(content.splitlines())} lines"
        if old is None:
            return Rewrite(content, f"Created {name} ({lines}).")
        if problem := why_not_text(old):
            return Outcome.error(f"{name} is {problem}, which you could not see. Use shell.")
        if not is_utf8(old):
            return Outcome.error(
                f"{name} is not UTF-8, so replacing it would lose bytes that you could not see. "
                "Use edit_file, which keeps them."
            )
        if old.startswith(BOM_UTF8):
            content = BOM_UTF8 + content.removeprefix(BOM_UTF8)
        return Rewrite(with_endings_of(old, content), f"Replaced {name} ({lines}).")
