"""Sets the stage for a confined command: its copy, its view of the machine and its variables."""

import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gonogo.spec.config.settings import SandboxSettings
from gonogo.workspace import mounts, sandbox, toolchains
from gonogo.workspace.files import digest, remove_tree
from gonogo.workspace.git import Git, GitFailed
from gonogo.workspace.gitview import GitView
from gonogo.workspace.hints import git_hint, grant_hint, secret_hint
from gonogo.workspace.layout import Layout
from gonogo.workspace.mirror import Mirror
from gonogo.workspace.mounts import Mount
from gonogo.workspace.processes import CommandResult, shell
from gonogo.workspace.protected import Protected
from gonogo.workspace.survey import TooLarge, entries_of

STAGE_FAULTS = (OSError, GitFailed, TooLarge)
_NODE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest", ".tmp")


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    cwd: Path
    env: dict[str, str]
    confinement: sandbox.Confinement | None = None


class Stage:
    """Making, preparing and removing one all block, and belong in a thread."""

    def __init__(
        self,
        project: Path,
        root: Path,
        scratch: Path,
        protected: Protected,
        grants: SandboxSettings,
    ) -> None:
        self._project, self._protected, self._grants = project, protected, grants
        self._can_mount = sandbox.can_mount()
        self._folder = _private_folder(scratch / "copies")
        self._tmp, self._cache = self._folder / "tmp", self._folder / "cache"
        self._tmp.mkdir()
        self._cache.mkdir()
        git = Git.at(root, protected.environment())
        self._layout = layout = Layout.find(project, root, git, self._folder)
        copy = self._folder / "tree" / (layout.top.name or "project")
        copy.parent.mkdir()
        self.mirror = Mirror(layout, protected, copy, mounts=self._can_mount)
        self._git_view = layout.repository and GitView(git, layout.repository, copy)
        self._surroundings: tuple[set[Path], list[Mount], list[Path]] | None = None

    def remove(self) -> None:
        remove_tree(self._folder)

    def prepare(
        self,
        command: str,
        env: Mapping[str, str],
        *,
        ports: Sequence[int] = (),
        serve_ports: Sequence[int] = (),
        readable: Sequence[Path] = (),
    ) -> Launch:
        self.mirror.refresh()
        if self._git_view:
            self._git_view.refresh(self.mirror.survey.secrets, mounts=self._can_mount)
        code = self.mirror.folder / self._layout.prefix
        argv, variables = shell(command), self._variables(code)
        if sandbox.sandbox_problem():
            return Launch(argv, code, variables | dict(env))
        granted = mounts.granted_mounts(self._grants, self._project, self._protected)
        arranged = self._arrange(variables, granted, readable)
        sockets = [(self._project / os.path.expanduser(path)) for path in self._grants.sockets]
        confinement = sandbox.Confinement(
            arranged,
            self._project if self._can_mount else code,
            [*self._grants.ports, *ports],
            serve_ports,
            [*sockets, self._tmp],
        )
        sandbox.clear_mount_points(arranged)
        # What starts the sandbox runs outside it, so not from a folder that commands write.
        cwd = Path("/") if self._can_mount else code
        return Launch(sandbox.confine(argv, confinement), cwd, variables | dict(env), confinement)

    def hint(self, launch: Launch, result: CommandResult) -> str:
        if launch.confinement is None:
            return ""
        if (hint := git_hint(launch.argv[-1], result.output)) or result.exit_code == 0:
            return hint
        prefix = self._layout.prefix
        secrets = (path.removeprefix(prefix) for path in self.mirror.survey.secrets)
        return secret_hint(result.output, secrets, self._protected) or grant_hint(
            result.output, self._project, self._protected, launch.confinement, launch.env
        )

    def _variables(self, code: Path) -> dict[str, str]:
        layout, env = self._layout, self._protected.environment()
        if sandbox.sandbox_problem() is None:
            env = toolchains.allowed_variables(env, self._grants.env)
        homes = [layout.source / layout.prefix, self._project, layout.top]
        env = toolchains.with_virtualenv(env, homes)
        if self._can_mount:
            return env | {"HOME": str(Path.home().resolve()), "TMPDIR": "/tmp"}
        env = {name: value for name, value in env.items() if not name.startswith("GIT_")}
        private = {"TMPDIR": str(self._tmp), "GIT_CEILING_DIRECTORIES": str(self._folder)}
        if sandbox.sandbox_problem() is None:
            private |= {"XDG_CACHE_HOME": str(self._cache), "GIT_CONFIG_GLOBAL": os.devnull}
        return toolchains.with_source_roots(env, self._project, code) | private

    def _arrange(
        self, env: Mapping[str, str], granted: list[Mount], readable: Sequence[Path]
    ) -> list[Mount]:
        top, protected = self._layout.top, self._protected
        lent = set(self.mirror.survey.borrowed.values())
        if self._surroundings is None or self._surroundings[0] != lent:
            folders = toolchains.toolchain_folders(env, lent)
            tools = mounts.toolchain_mounts(folders, top, protected)
            self._surroundings = lent, tools, [*mounts.secrets_at_top(tools)]
        _, tools, secrets = self._surroundings
        asked = [
            mount
            for path in readable
            for mount in mounts.shown(path)
            if not mount.path.is_relative_to(self._project)
            or any(map(mount.path.is_relative_to, protected.own_paths))
        ]
        hidden = [*protected.secret_paths, *secrets, *mounts.listening_sockets()]
        hidden += self.mirror.survey.secrets_in_borrowed
        hidden += mounts.secrets_at_top([*granted, *asked])
        listed = [*mounts.system_mounts(), *self._private_mounts(), *tools, *granted, *asked]
        opened = {mount.source for mount in granted if mount.source}
        socket_folders = [Path(os.path.realpath(path)) for path in self._grants.sockets]
        opened |= {path for path in hidden if path.parent in socket_folders and path.is_socket()}
        return mounts.arrange([*listed, *self._project_mounts()], hidden, opened)

    def _private_mounts(self) -> list[Mount]:
        if not self._can_mount:
            return [Mount(path, path, writable=True) for path in (self._tmp, self._cache)]
        home = Path.home().resolve()
        empty = {Path("/run"), Path("/var/tmp"), home} - {Path("/")}
        cache = [] if home.is_relative_to(self._layout.top) else [home / ".cache"]
        return [
            *(Mount(path, None) for path in empty),
            *(Mount(path, path) for path in [Path("/var/run")] if path.is_symlink()),
            *(Mount(path, self._cache, writable=True) for path in cache),
            Mount(Path("/tmp"), self._tmp, writable=True),
        ]

    def _project_mounts(self) -> list[Mount]:
        layout, copy, borrowed = self._layout, self.mirror.folder, self.mirror.survey.borrowed
        stores = self._git_view.object_stores() if self._git_view else []
        if not self._can_mount:
            read_only = [*stores, *borrowed.values(), copy / ".git"]
            caches = [cache for real in borrowed.values() for cache in _node_caches(real)]
            return [
                *(Mount(path, path) for path in read_only),
                *(Mount(path, path, writable=True) for path in (copy, *caches)),
            ]
        places = {layout.top}
        # What `setup` installed in a worktree refers to the worktree by its own path.
        if any(real.is_relative_to(layout.source) for real in borrowed.values()):
            places.add(layout.source)
        listed = [Mount(store, store) for store in stores[1:]]
        for place in places:
            listed.append(Mount(place, copy, writable=True))
            if stores:
                listed.append(Mount(place / ".git", copy / ".git"))
                listed.append(Mount(place / ".git/objects", stores[0]))
            for path, real in borrowed.items():
                listed.append(Mount(place / path, real))
                for cache in _node_caches(real):
                    private = self._folder / "node" / digest(bytes(cache))[:16]
                    private.mkdir(parents=True, exist_ok=True)
                    listed.append(Mount(place / path / cache.name, private, writable=True))
        return listed


def _node_caches(folder: Path) -> list[Path]:
    """A mount needs a folder to land on, so these are made, empty, as the tools would make them."""
    caches = [folder / name for name in _NODE_CACHES if folder.name == "node_modules"]
    for cache in caches:
        with suppress(OSError):
            cache.mkdir()
    return [cache for cache in caches if cache.is_dir() and not cache.is_symlink()]


def _private_folder(parent: Path) -> Path:
    """Also clears the copies of engines that were killed."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name, entry in entries_of(parent).items():
        try:
            os.kill(int(name.partition("-")[0]), 0)
        except ProcessLookupError:
            shutil.rmtree(entry.path, ignore_errors=True)
        except (PermissionError, ValueError):
            continue
    return Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=parent)).resolve()
