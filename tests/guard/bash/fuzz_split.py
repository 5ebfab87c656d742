"""Compares the command splitter with bash: `python -m tests.guard.bash.fuzz_split SEED COUNT`.

Bash runs each command in an empty folder with no PATH, and logs the programs that it looks for.
Whatever the splitter says it understood must show every one of them, and every file written.
"""

import random
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from gonogo.guard.bash.split import split
from gonogo.guard.bash.words import UNKNOWN

PRELUDE = r"""
command_not_found_handle() { local IFS=$'\1'; printf '%s\2' "$*" >>"$LOG/$BASHPID"; }
PATH=/nonexistent; FUNCNEST=3; trap wait EXIT
"""
FORMS = [
    "@; @", "@ && @", "@ | @", "@ & @", "@\n@", "(@)", "{ @; }", "aa $(@)", 'aa "$(@)"', "aa `@`",
    "aa <(@)", "V=$(@) bb", "if @; then @; fi", "for i in 1; do @; done", "case x in x) @;; esac",
    "aa <<E\n$(@)\nE\n@", "aa <<'E'\n@\nE\n@", "aa <<-E | bb\n\t`@`\n\tE", "aa ${u:-$(@)}",
    'aa "${u:-@}"', "[ -n x ] && @", "[[ $(@) ]]", "aa $((1+$(@)))", "! @", "time @", "eval '@'",
    "@ >f", "@ 2>&1", "aa '@'", 'aa "@"', "aa # @", "aa <<<$(@)", "command @", "export V=$(@)",
]  # fmt: skip
LEAVES = ["aa", "bb x", "zap y z", "z'a'p", 'zap "y z"', "V=1 zap", ">g zap", "zap >g y"]
NOISE = [*"\\\\\n\n '\"`$#;&|(){}<>[]=!*-E1\t", "\\\n", "$(", "${", "$'", "<<", "\nE\n", " zap "]


def generate(chance, depth=2):
    if depth == 0 or chance.random() < 0.25:
        return chance.choice(LEAVES)
    first, *rest = chance.choice(FORMS).split("@")
    return first + "".join(generate(chance, depth - 1) + piece for piece in rest)


def mutated(chance):
    text = generate(chance)
    for _ in range(chance.randrange(4)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice([*NOISE, ""]) + text[at + chance.randrange(2) :]
    return text


def shows(expected, actual):
    known, unknown, _ = expected.partition(UNKNOWN)
    return f"{actual}\1".startswith(known) if unknown else actual == known


def unseen(command):
    """What bash does and the splitter, though sure of itself, does not show."""
    found = split(command)
    if found.unclear or any(UNKNOWN in part.program for part in found.parts):
        return []
    with TemporaryDirectory() as scratch:
        log, folder = Path(scratch, "log"), Path(scratch, "work")
        folder.mkdir()
        log.mkdir()
        subprocess.run(
            [shutil.which("bash"), "-c", PRELUDE + command],
            cwd=folder,
            env={"LOG": str(log)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
        ran = "".join(each.read_text(errors="replace") for each in log.iterdir()).split("\2")[:-1]
        written = [path.name for path in folder.iterdir()]
    parts = ["\1".join(part.argv) for part in found.parts]
    return [each for each in ran if not any(shows(part, each) for part in parts)] + [
        f">{name}" for name in written if not any(shows(each, name) for each in found.writes)
    ]


if __name__ == "__main__":
    chance = random.Random(int(sys.argv[1]))
    commands = [mutated(chance) for _ in range(int(sys.argv[2]))]
    misses = {command: missed for command in commands if (missed := unseen(command))}
    for command in sorted(misses, key=len)[:40]:
        print(repr(command), misses[command], [part.argv for part in split(command).parts])
    understood = sum(not split(command).unclear for command in commands)
    print(f"{len(commands)} commands, {understood} understood, {len(misses)} misread")
    sys.exit(bool(misses))
