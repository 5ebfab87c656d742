"""The `@path` imports of an instruction file, and its text without comments to maintainers."""

import re

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\1(?!`)", re.DOTALL)
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?:^|(?<=[\s(*_\[>：、。，（]))@((?:\\ |[^\s\\\0]){1,500})")


def split_imports(text: str) -> tuple[str, list[str]]:
    """Each import is as it was written, so it may end in a sentence's punctuation."""
    if "<!--" not in text and not _IMPORT.search(text):
        return text.strip(), []
    from markdown_it import MarkdownIt

    kept = text.split("\n")
    prose = list(kept)
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        start, end = token.map or (0, 0)
        if token.type in ("fence", "code_block"):
            prose[start:end] = [""] * (end - start)
        elif token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            rest = _COMMENT.sub("", "\n".join(kept[start:end]))
            kept[start:end] = [rest.strip() or "\0", *["\0"] * (end - start - 1)]
    searched = _COMMENT.sub(" ", _CODE_SPAN.sub("`", "\n".join(prose)))
    names = [name.replace("\\ ", " ").partition("#")[0] for name in _IMPORT.findall(searched)]
    return "\n".join(line for line in kept if line != "\0").strip(), list(filter(None, names))
