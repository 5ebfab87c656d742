from pydantic import Field

from gonogo.journal.events import Exhibit
from gonogo.spec.base import Frozen
from gonogo.tools.arguments import TypedTool
from gonogo.tools.base import Access, Context, Outcome, Ran
from gonogo.tools.paging import both_ends

_OUTPUT_CHARS = 24_000
_MAX_LISTED = 20


class ShellArguments(Frozen):
    command: str = Field(min_length=1, max_length=100_000)
    timeout_s: int = Field(default=300, gt=0, le=7200)
    unsandboxed: bool = Field(default=False, description="Ask to leave the sandbox, as to install")


class Shell(TypedTool[ShellArguments]):
    name = "shell"
    description = (
        "Run bash in the project, sandboxed: no network, no stdin, read-only .git. Each call is a "
        "new shell whose processes end with it. Only changes to files that you may write are kept."
    )
    Arguments = ShellArguments
    effect = "other"

    def accesses(self, arguments: ShellArguments) -> list[Access]:
        return [Access("unsandboxed" if arguments.unsandboxed else "command", arguments.command)]

    def preview(self, arguments: ShellArguments, context: Context) -> list[Exhibit]:
        title = "Outside the sandbox, with all your rights" if arguments.unsandboxed else "Command"
        return [Exhibit("command", title, arguments.command)]

    async def run(self, arguments: ShellArguments, context: Context) -> Outcome:
        command, timeout_s = arguments.command, arguments.timeout_s
        ran = await context.run(command, timeout_s, sandboxed=not arguments.unsandboxed)
        exit_code = ran.result.exit_code
        text = describe(ran, timeout_s)
        return Outcome(text, is_error=exit_code != 0, source=command, exit_code=exit_code)


def describe(ran: Ran, timeout_s: float) -> str:
    result = ran.result
    advice = "To see it, narrow the command or pipe it through grep, head or tail."
    lines = [both_ends(result.output.rstrip(), advice, _OUTPUT_CHARS)]
    if result.exit_code is None:
        lines.append(f"[Stopped after {timeout_s:g} s. Narrow the command or raise timeout_s.]")
    else:
        lines.append(f"[Exit code {result.exit_code}]")
    if ran.taken:
        lines.append(f"[Changes kept: {_some(list(ran.taken))}]")
    by_reason: dict[str, list[str]] = {}
    for path, reason in dict.fromkeys((*ran.dropped, *result.skipped)):
        by_reason.setdefault(reason.replace(path, "it", 1), []).append(path)
    for reason, paths in list(by_reason.items())[:_MAX_LISTED]:
        lines.append(f"[Changes dropped: {_some(paths)}: {reason}]")
    if len(by_reason) > _MAX_LISTED:
        lines.append("[More changes were dropped.]")
    if result.hint:
        lines.append(f"[{result.hint}]")
    return "\n".join(filter(None, lines))


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _MAX_LISTED} more" if len(paths) > _MAX_LISTED else ""
    return ", ".join(paths[:_MAX_LISTED]) + more
