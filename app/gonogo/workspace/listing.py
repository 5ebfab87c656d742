"""The names of a project's files, for a person to choose from."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from gonogo.workspace.credentials import is_secret_name
from gonogo.workspace.git.command import Git, GitFailed


async def project_files(project: Path) -> list[str]:
    """What git does not ignore, without secrets. Outside a repository, nothing."""

    def listed() -> list[str]:
        with suppress(GitFailed):
            names = Git.at(project, os.environ).fields("ls-files", "-zco", "--exclude-standard")
            return [name for name in names if not is_secret_name(name.rpartition("/")[2])]
        return []

    return await asyncio.to_thread(listed)
