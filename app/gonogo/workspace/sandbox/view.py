"""What a task's commands see: their files, the rest of the machine, and their variables."""

import os
import stat
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gonogo.spec.config.settings import SandboxSettings
from gonogo.spec.places import VENV_NAMES
from gonogo.workspace.checkout.checkout import Checkout
from gonogo.workspace.checkout.dependencies import Dependencies
from gonogo.workspace.checkout.inventory import secrets_in_lent
from gonogo.workspace.checkout.own_git import object_stores, reset_git_settings
from gonogo.workspace.files import digest, make_way, remove_tree, replace_file
from gonogo.workspace.network.registries import Registries
from gonogo.workspace.process.run import script_argv
from gonogo.workspace.protected import MOUNTED_LOGS, Protected
from gonogo.workspace.sandbox import caches, confine, mounts, seatbelt, toolchains
from gonogo.workspace.sandbox.confine import MOUNTED_SERVER, SERVER, Confinement
from gonogo.workspace.sandbox.mounts import Mount

# The user's objects lie in the project, where the checkout's own now are.
_MOUNTED_OBJECTS = Path("/run/gonogo/objects")

_MOUNTED_PNPM = Path("/run/gonogo/pnpm")
_MOUNTED_CACHE = Path("/run/gonogo/cache")


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    cwd: Path
    confinement: Confinement | None = None


class View:
    """Its methods block, and belong in a thread."""

    def __init__(
        self,
        checkout: Checkout,
        dependencies: Dependencies,
        protected: Protected,
        grants: SandboxSettings,
    ) -> None:
        self._checkout, self._dependencies = checkout, dependencies
        self._protected, self._grants, self._layout = protected, grants, checkout.store.layout
        self._project = self._layout.top / self._layout.prefix
        self.can_mount = confine.can_mount()
        self._tmp, self._cache, self._pnpm = (checkout.folder / n for n in ("tmp", "cache", "pnpm"))
        self.logs = checkout.logs
        for folder in (self._tmp, self._cache, self.logs):
            folder.mkdir(exist_ok=True)
        self._settings = checkout.folder / "settings"
        self.registries = Registries(self._project, self._settings)
        self._pnpm_store: Path | None = None
        self._stand_ins = checkout.folder / "programs"
        if not self.can_mount:
            # A socket's path must fit in 104 bytes, and many scripts break on a space in it.
            name = seatbelt.TASK_TMP_PREFIX + digest(bytes(checkout.folder))[:10]
            self._tmp = seatbelt.SHARED_TMP / name

    def launch(
        self, ports: Sequence[int], readable: Sequence[Path], others: seatbelt.Others | None
    ) -> Launch:
        checkout = self._checkout
        if not self.can_mount:
            self.do_without_mounts()
        elif self._dependencies.stacks and not confine.can_overlay(
            checkout.folder.parent.parent.parent
        ):
            self._dependencies.copy_in(self._layout.top)
        self.reset_git(is_mounted=self.can_mount)
        if confine.sandbox_problem():
            return Launch(script_argv(SERVER), checkout.root)
        self._ready_caches()
        granted = mounts.granted_mounts(self._grants, self._project, self._protected)
        arranged = self._arrange(granted, readable)
        sockets = [(self._project / os.path.expanduser(path)) for path in self._grants.sockets]
        cwd = self._project if self.can_mount else checkout.root
        for name, script in seatbelt.STAND_INS.items() if others else ():
            replace_file(self._stand_ins / name, script.encode(), 0o755)
        sockets += [] if self.can_mount else [self._tmp, checkout.tree]
        confinement = Confinement(arranged, cwd, ports, sockets, others)
        confine.clear_mount_points(arranged)
        server = MOUNTED_SERVER if self.can_mount else SERVER
        argv = confine.confine_server(server, confinement, checkout.folder.parents[1] / "sealed")
        # What starts the sandbox runs outside it, so not from a folder that commands write.
        return Launch(argv, Path("/") if self.can_mount else cwd, confinement)

    def _ready_caches(self) -> None:
        caches.seed_cargo(self._cache, self._project, self._settings / "cargo.toml")
        stacks, tree = self._dependencies.stacks, self._checkout.tree
        recorded = caches.recorded_pnpm_store(
            layer for stack in stacks.values() for layer in reversed(stack)
        )
        if recorded or any(self._checkout.root.glob("pnpm-*.yaml")):
            # A record that a task wrote must not choose where a mount goes.
            users = caches.recorded_pnpm_store(
                stack[0] for stack in stacks.values() if stack[0].is_relative_to(self._layout.top)
            )
            self._pnpm_store = (users or _MOUNTED_PNPM) if self.can_mount else self._pnpm
            self._pnpm.mkdir(exist_ok=True)
            for path in stacks:
                caches.record_pnpm_store(tree / path, self._pnpm_store)

    def remove_tmp(self) -> None:
        if _is_own_folder(self._tmp):
            remove_tree(self._tmp)

    def reset_git(self, *, is_mounted: bool) -> None:
        stores = object_stores(self._checkout.tree)
        mounted = [_MOUNTED_OBJECTS / str(number) for number in range(len(stores))]
        reset_git_settings(
            self._checkout.tree, self._checkout.store, mounted if is_mounted else stores
        )

    def do_without_mounts(self) -> None:
        """Readies the checkout for commands that see it at its own path."""
        tree = self._checkout.tree
        self._tmp.mkdir(mode=0o700, exist_ok=True)
        if not _is_own_folder(self._tmp):
            raise OSError(f"{self._tmp} is not a folder of yours; remove it")
        self._dependencies.copy_in(tree)
        for path, real in self._checkout.lent.items():
            make_way(tree, path).symlink_to(real)
        (self._checkout.folder / "lent").touch()

    def variables(self, *, sandboxed: bool = True) -> dict[str, str]:
        env = self._protected.environment()
        is_confined = sandboxed and confine.sandbox_problem() is None
        is_mounted = sandboxed and self.can_mount
        if is_confined:
            env = toolchains.allowed_variables(env, self._grants.env)
        env = toolchains.with_virtualenv(env, self._virtualenv(env, is_mounted))
        if is_mounted:
            return env | {"HOME": str(Path.home().resolve()), "TMPDIR": "/tmp"}
        env = {
            name: value
            for name, value in env.items()
            if not name.startswith("GIT_") or "SSH" in name
        }
        private = {"TMPDIR": str(self._tmp), "GIT_CEILING_DIRECTORIES": str(self._checkout.folder)}
        if is_confined:
            private |= {"XDG_CACHE_HOME": str(self._cache), "GIT_CONFIG_GLOBAL": os.devnull}
            private["PATH"] = f"{self._stand_ins}{os.pathsep}{env.get('PATH', os.defpath)}"
        return toolchains.with_source_roots(env, self._project, self._checkout.root) | private

    def package_variables(
        self, command: str, allowed: Collection[str], has_venv: bool
    ) -> dict[str, str]:
        """For a confined command. The user's own value stands where `[sandbox] env` names it."""
        env = self.registries.variables(command, allowed)
        if not has_venv:
            env.pop("UV_NO_SYNC", None)
        cache = _MOUNTED_CACHE if self.can_mount else self._cache
        env |= caches.cache_variables(cache, {**os.environ, "GOPROXY": env.get("GOPROXY", "")})
        if store := self._pnpm_store:
            env |= dict.fromkeys(("npm_config_store_dir", "pnpm_config_store_dir"), str(store))
        return {name: value for name, value in env.items() if name not in self._grants.env}

    def _virtualenv(self, env: Mapping[str, str], is_mounted: bool) -> Path | None:
        """The project's own, unless the user has another of its virtualenvs active."""
        top, tree = self._layout.top, self._checkout.tree
        active = Path(env.get("VIRTUAL_ENV", "/"))
        paths = [os.path.relpath(active, top)] if active.is_relative_to(top) else []
        for path in (
            *paths,
            *(at + name for at in (self._layout.prefix, "") for name in VENV_NAMES),
        ):
            config = f"{path}/pyvenv.cfg"
            if any(
                each.is_file() for each in (tree / config, *self._dependencies.places_of(config))
            ):
                return (top if is_mounted else tree) / path
        return None

    def _arrange(self, granted: list[Mount], readable: Sequence[Path]) -> list[Mount]:
        layout, protected = self._layout, self._protected
        installed = [layer for stack in self._dependencies.stacks.values() for layer in stack]
        installed += [self._checkout.root / name for name in VENV_NAMES]
        folders = toolchains.toolchain_folders(self.variables(), installed)
        tools = mounts.toolchain_mounts(folders | self.registries.paths, layout.top, protected)
        asked = [
            mount
            for path in readable
            for mount in mounts.shown(path)
            if not mount.path.is_relative_to(self._project)
            or any(map(mount.path.is_relative_to, protected.own_paths))
        ]
        hidden = [*protected.secret_paths, *mounts.listening_sockets()]
        hidden += self.registries.to_hide
        hidden += mounts.secrets_in([*granted, *asked], protected, are_tools=False)
        # A tool that asks git for its version, as Flutter does, has its history by a grant.
        histories = [
            *mounts.secrets_in(tools, protected, are_tools=True),
            *mounts.system_histories(),
        ]
        opened = {mount.source for mount in granted if mount.source}
        hidden += [each for each in histories if each.parent not in opened]
        lent = {}
        for path, real in self._checkout.lent.items():
            if (secrets := secrets_in_lent(path, real, layout, protected)) != [real]:
                lent[path] = real
                hidden += secrets
        listed = [*mounts.system_mounts(), *self._private_mounts(), *tools, *granted, *asked]
        socket_folders = [Path(os.path.realpath(path)) for path in self._grants.sockets]
        opened |= {path for path in hidden if path.parent in socket_folders and path.is_socket()}
        listed += [Mount(self._settings, self._settings)]
        if self.can_mount and (cargo_file := self.registries.cargo_file).exists():
            # Cargo reads this from any project below the home folder, and would read it twice.
            listed += [Mount(cargo_file, self._settings / "empty")]
        listed += [Mount(self._pnpm_store, self._pnpm, writable=True)] if self._pnpm_store else []
        return mounts.arrange([*listed, *self._project_mounts(lent)], hidden, opened)

    def _private_mounts(self) -> list[Mount]:
        if not self.can_mount:
            writable = (Mount(path, path, writable=True) for path in (self._tmp, self._cache))
            return [
                *writable,
                *(Mount(path, path) for path in (self.logs, self._stand_ins, SERVER)),
            ]
        home = Path.home().resolve()
        empty = {Path("/run"), Path("/var/tmp"), home} - {Path("/")}
        cache = [] if home.is_relative_to(self._layout.top) else [home / ".cache"]
        return [
            *(Mount(path, None) for path in empty),
            *(Mount(path, path) for path in [Path("/var/run")] if path.is_symlink()),
            *(Mount(path, self._cache, writable=True) for path in (*cache, _MOUNTED_CACHE)),
            Mount(Path("/tmp"), self._tmp, writable=True),
            Mount(MOUNTED_SERVER, SERVER),
            Mount(MOUNTED_LOGS, self.logs),
        ]

    def _project_mounts(self, lent: Mapping[str, Path]) -> list[Mount]:
        top, tree = self._layout.top, self._checkout.tree
        stores = object_stores(self._checkout.tree)
        if not self.can_mount:
            read_only = (Mount(path, path) for path in (*stores, *lent.values()))
            return [*read_only, Mount(tree, tree, writable=True)]
        (self._checkout.folder / "lent").touch()
        overlays = self._dependencies.masked_overlays().items()
        return [
            # What was installed outside the sandbox names the checkout by its own path.
            *(Mount(place, tree, writable=True) for place in (top, tree)),
            *(Mount(_MOUNTED_OBJECTS / str(n), store) for n, store in enumerate(stores)),
            *(Mount(top / path, real, is_shared=real.is_dir()) for path, real in lent.items()),
            *(Mount(top / path, each.upper, True, each) for path, each in overlays),
        ]


def _is_own_folder(path: Path) -> bool:
    found = path.lstat() if os.path.lexists(path) else None
    return bool(found and stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid())
