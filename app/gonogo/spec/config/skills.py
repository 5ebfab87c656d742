"""Finds the skills that agents are offered."""

import os
import re
from collections.abc import Iterable, Sequence
from filecmp import cmp
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from gonogo.spec.config.vetting import Vetting, real
from gonogo.spec.parse.front_matter import read_front_matter, split_front_matter
from gonogo.spec.parse.source import read_text
from gonogo.spec.problems import BadInput, LeftOut
from gonogo.spec.run import Skill

_FOLDERS = (".claude", ".agents", ".gonogo")
_FIELDS = ("name", "description", "when_to_use")
# Read on its own, so that it holds in a file whose other fields cannot be read.
_ONLY_BY_HAND = re.compile(
    r"""^["']?disable[-_]model[-_]invocation["']?\s*:\s*["']?(true|yes|on|1)\b""",
    re.IGNORECASE | re.MULTILINE,
)


class Skills:
    """`hidden` holds patterns for names. A `request` can call for a skill as `/name`."""

    def __init__(self, vetting: Vetting, hidden: Sequence[str] = (), request: str = "") -> None:
        self._vetting, self._hidden = vetting, hidden
        self._in_folder = cache(self._read_folder)
        self._called = re.findall(r"(?<!\S)/([\w:-]+)(?![\w/:-])", request)

    def at_start(self) -> tuple[Skill, ...]:
        places = self._vetting.places
        found: dict[str, Skill | None] = {}
        for path in sorted(places.config.glob("skills/*/SKILL.md")):
            found |= self._read(path, path.parent.name, ())
        for folder in places.lineage:
            found |= self._in_folder(folder)
        return tuple(filter(None, found.values()))

    def below(self, folders: Iterable[Path]) -> list[Skill]:
        return [skill for each in folders for skill in self._in_folder(each).values() if skill]

    def _read_folder(self, folder: Path) -> dict[str, Skill | None]:
        found: dict[str, Skill | None] = {}
        if not any(os.path.isdir(folder / name) for name in _FOLDERS):
            return found
        commands = folder / ".claude" / "commands"
        for path in filter(os.path.isfile, sorted(commands.rglob("*.md"))):
            if path.name.lower() != "readme.md" and self._admits(path, path, folder):
                name = ":".join(path.relative_to(commands).with_suffix("").parts)
                found |= self._read(path, name, (real(path),), is_command=True)
        replaced: list[str] = []
        paths = (p for name in _FOLDERS for p in sorted(folder.glob(f"{name}/skills/*/SKILL.md")))
        for path in filter(os.path.isfile, paths):
            target = real(path)
            reach = [real(path.parent), target.parent if target.name == path.name else target]
            reach = list(dict.fromkeys(reach))
            if all([self._admits(each, path, folder) for each in (target, *reach)]):  # noqa: C419
                for name, skill in self._read(path, path.parent.name, tuple(reach)).items():
                    if (hidden := found.get(name)) and not cmp(hidden.path, path, shallow=False):
                        replaced.append(name)
                    found[name] = skill
        if replaced:
            what = (
                f"the skills {', '.join(replaced):.200}: a later folder has others of these names"
            )
            self._vetting.left_out.append(LeftOut(folder / _FOLDERS[0], what))
        return found

    def _admits(self, path: Path, named_in: Path, folder: Path) -> bool:
        return real(named_in) == named_in or self._vetting.admits(path, named_in, folder)

    def _read(
        self, path: Path, name: str, reach: tuple[Path, ...], is_command: bool = False
    ) -> dict[str, Skill | None]:
        """None stands for a skill that is not offered, and hides an earlier one of its name."""
        try:
            text = read_text(path)
        except BadInput as problem:
            self._vetting.left_out.append(LeftOut(path, f"all: it {problem.message}", True))
            return {}
        head, body = split_front_matter(text)
        try:
            fields = read_front_matter(text, path, _FIELDS)[0].data
        except BadInput:
            fields = dict(re.findall(r"(?m)^(name|description):[ \t]*(\w.*)", head))
        names = (name, name if is_command else str(fields.get("name") or name))
        is_hidden = any(fnmatchcase(each, pattern) for each in names for pattern in self._hidden)
        if is_hidden or (_ONLY_BY_HAND.search(head) and not {*names} & {*self._called}):
            return {names[1]: None}
        about = fields.get("description") or body.strip().partition("\n\n")[0].lstrip("# ")
        description = " ".join(f"{about} {fields.get('when_to_use') or ''}".split())[:1536]
        return {
            names[1]: Skill(name=names[1], description=description, path=real(path), reach=reach)
        }
