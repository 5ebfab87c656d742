"""No pull request without a verification receipt for the commit that it proposes.

Usage: receipt.py VERIFY_COMMAND, as an after_tool and a before_tool hook.
stdin: the hook's JSON. Exit 0 passes; any other exit blocks, and the output is the reason.

A receipt shows that the command ran to its end on this commit, not that it passed.
"""

import json
import subprocess
import sys
from pathlib import Path


def git(root: str, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"No receipt: git {arguments[0]} failed. {done.stderr}")
    return done.stdout.strip()


def receipt(root: str, revision: str) -> Path:
    """In git's own folder, which no file tool and no sandboxed command can write."""
    commit = git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    return Path(root, git(root, "rev-parse", "--git-common-dir"), "verification-receipts", commit)


def record(call: dict, verify: str) -> None:
    exit_code = call["result"]["exit_code"]
    if call["input"]["command"].strip() != verify or exit_code is None:
        return
    if git(call["root"], "status", "--porcelain"):
        sys.exit("No receipt: there are uncommitted changes, so this run says nothing of a commit.")
    path = receipt(call["root"], "HEAD")
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"command": verify, "exit_code": exit_code, "run": call["run"]}))


def proposed(argv: list[str]) -> str:
    revision = "HEAD"
    for word, following in zip(argv, [*argv[1:], ""], strict=True):
        if word in ("--head", "-H"):
            revision = following
        elif word.startswith(("--head=", "-H")):
            revision = word.removeprefix("--head").removeprefix("-H").removeprefix("=")
    return revision.rpartition(":")[2]


def check(call: dict, verify: str) -> None:
    commands = call["commands"]
    if not call["understood"]:
        sys.exit("This may open a pull request. Write it plainly: no variables or substitutions.")
    for argv in commands:
        if Path(argv[0]).name == "gh" and "pr" in argv and {"create", "new"} & set(argv):
            if len(commands) > 1:
                # A `git commit` or `cd` before it would change what is proposed.
                sys.exit("Run `gh pr create` in a call of its own.")
            if not receipt(call["root"], proposed(argv)).exists():
                sys.exit(f"This commit has no verification receipt. Run exactly `{verify}` first.")


if __name__ == "__main__":
    call = json.load(sys.stdin)
    (record if call["event"] == "after_tool" else check)(call, sys.argv[1])
