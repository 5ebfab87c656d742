"""What no agent reads, writes or inherits: one list for the guard and the sandbox."""

import os
import re
import stat
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gonogo.journal.redaction import is_random, provider_keys, scrubber
from gonogo.spec.config.rules import Rule
from gonogo.spec.config.settings import Settings
from gonogo.spec.globs import matches
from gonogo.spec.places import BUILTIN, Places
from gonogo.spec.secret_names import PASSWORD_IN_URL, names_a_secret
from gonogo.workspace import credentials, registry_files
from gonogo.workspace.credentials import is_secret_name
from gonogo.workspace.files import Stamp, below, digest_at, stamp_at

if TYPE_CHECKING:
    from gonogo.workspace.git.command import Git

MOUNTED_LOGS = Path("/run/gonogo/output")
"""Where a sandbox shows the long outputs of a task's commands."""
_HOME_SECRETS = """
    .ssh .gnupg .aws .azure .kube .docker .oci .netrc .pgpass .my.cnf .pypirc .yarnrc.yml
    .git-credentials .gitconfig .vault-token .password-store .terraform.d .terraformrc .s3cfg .boto
    .config .local/share/keyrings .local/share/uv/credentials .local/share/fish .mozilla
    .cargo/credentials .cargo/credentials.toml .gem/credentials .bundle/config .composer/auth.json
    .m2/settings.xml .gradle/gradle.properties .condarc .cache/huggingface/token .huggingface
    .claude .claude.json .codex .gemini .bashrc .bash_profile .bash_login .bash_aliases .profile
    .zshrc .zshenv .zprofile .zlogin .bash_history .zsh_history .python_history .psql_history
    Library/Keychains Library/Cookies
"""
_SYSTEM_SECRETS = """
    /etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private /etc/environment
    /etc/profile.d /etc/kubernetes /run/secrets
"""
_OWN_FILES = """
    journal.db journal.db-wal journal.db-shm locks trust work settings.toml registry.toml
    git-history bases
"""
_IN_PACKAGE = re.compile(r".*/(?:node_modules|site-packages)/[^/]+/(.+)", re.DOTALL)
_PUBLISHED = re.compile(r"/(node_modules|site-packages|vendor|Pods)/")
_SEARCHED_BYTES, _OPENED_BYTES = 2**20, 32 * 2**20
_CONFIGURATION = """
    .gonogo ai/agents .claude/agents .claude/hooks .claude/settings.json .claude/settings.local.json
"""
_HARMLESS_WORDS = re.compile(
    r"^SSH_AUTH_SOCK$|^GIT_CONFIG_KEY_\d+$|ASKPASS|AUTHOR(?!I[SZ])|KEYRING|KEYBOARD|TOKENIZER"
    r"|MAX_(OUTPUT_)?TOKENS"
)
"""In the names of settings that programs need. The rest of such a name is still judged."""
_CREDENTIAL_VALUE = re.compile(
    PASSWORD_IN_URL.pattern
    + r"|^(sk-|gh[pousr]_|github_pat_|glpat-|xox[abp]-)[\w-]{16}|PRIVATE KEY-"
)


@dataclass(frozen=True)
class Location:
    real: Path
    """With symlinks and `..` resolved; in the task's root, where it is in the project."""
    relative: str | None
    """The POSIX path from the project, which itself is "."; None outside it."""


def looks_like_credential(name: str, value: str) -> bool:
    is_named_so = names_a_secret(_HARMLESS_WORDS.sub("", name))
    return bool(is_named_so or _CREDENTIAL_VALUE.search(value))


def _is_within(path: str | Path, folder: str | Path) -> bool:
    # Case is folded because the usual macOS file system folds it.
    return f"{path}/".casefold().startswith(f"{folder}/".casefold())


def _is_binary(content: bytes) -> bool:
    return b"\0\0" in content[:8000]


def _content(file: str, now: Stamp | None, most_bytes: int) -> bytes:
    if now and stat.S_ISREG(now[0]) and now[1] <= most_bytes:
        with suppress(OSError), open(file, "rb", buffering=0) as reader:
            head = reader.read(min(now[1], _SEARCHED_BYTES))
            return head if _is_binary(head) else head + reader.readall()
    return b""


@cache
def _holds_credentials(file: str, now: Stamp | None) -> bool:
    """Each version of a file is read once, whichever task or run asks."""
    return credentials.holds_credentials(file, _content(file, now, credentials.MAX_BYTES))


class Protected:
    def __init__(
        self,
        places: Places,
        settings: Settings,
        secret_env: Sequence[str],
        written: Callable[[], Container[str | None]] = tuple,
    ) -> None:
        """`written` gives the digests of the files that the run wrote."""
        self.places, self._settings, self.secret_env = places, settings, secret_env
        self._written = written
        self._searched: dict[tuple[str, Stamp | None], bool] = {}
        self._fixtures: dict[tuple[str, Stamp], bool] = {}
        self.scrub_keys = scrubber(secret_env)
        self.files_with_keys: set[str] = set()
        """Those that a search has found a provider's key in."""
        tokens = [server.token_env for server in settings.mcp.values()]
        self._key_names = {*secret_env, *filter(None, [*tokens, settings.web_search.api_key_env])}

    @cached_property
    def own_paths(self) -> tuple[Path, ...]:
        """The journal and the user's configuration. No grant opens these."""
        places = self.places
        folders = {places.config, places.data}
        paths = [*(folders - {places.project}), places.local_settings]
        if places.project in folders:
            paths += [places.project / name for name in _OWN_FILES.split()]
        return tuple(paths)

    @cached_property
    def secret_paths(self) -> tuple[Path, ...]:
        """Secrets that are known by their place, and where any links among them lead."""
        home = Path.home().resolve()
        paths = [home / name for name in (*_HOME_SECRETS.split(), *registry_files.IN_HOME)]
        paths += map(Path, _SYSTEM_SECRETS.split())
        paths += (self.places.project / os.path.expanduser(p) for p in self._settings.sandbox.hide)
        return tuple({*paths, *(Path(os.path.realpath(path)) for path in paths), *self.own_paths})

    @cached_property
    def project_secrets(self) -> list[Path]:
        return [path for path in self.secret_paths if below(path, self.places.project)]

    @cached_property
    def closed_files(self) -> set[str]:
        return set(map(str, self.project_secrets))

    def is_secret(self, location: Location, only_name: bool = False) -> bool:
        if location.relative is None:
            path, parts = location.real, location.real.parts
            folders = [*self.secret_paths, Path("/proc")]
        else:
            # A checkout lies in gonogo's own folder, so its files are judged as the project's.
            path, parts = self.places.project / location.relative, (*location.relative.split("/"),)
            folders = self.project_secrets
        if any(_is_within(path, folder) for folder in folders):
            return True
        # A remote's address in git's configuration can hold a token.
        is_git_config = ".git" in map(str.casefold, parts) and parts[-1].casefold() == "config"
        if is_git_config or any(map(is_secret_name, parts[:-1])):
            return True
        is_searched = location.relative is not None and not only_name
        return self.is_credential(str(path)) or (is_searched and self.holds_secret(str(path)))

    def is_credential(self, file: str) -> bool:
        """By its name or its content. Keys that tests use and that packages ship are none."""
        if credentials.is_ordinary(file.rpartition("/")[2]):
            return False
        is_named = credentials.is_credential_name(file)
        if not is_named and not credentials.may_hold_credentials(file):
            return False
        if package := _IN_PACKAGE.match(file.removeprefix(str(self.places.project))):
            is_users = ".env" in package[1] or package[1].endswith("rc")
            if not is_users or credentials.is_for_tests(package[1]):
                return False
        if not is_named and not _holds_credentials(file, stamp_at(file)):
            return False
        return not self._is_fixture(file, is_named)

    def holds_secret(self, file: str) -> bool:
        """Whether an ordinary file has a provider's key, or a secret that was never committed.

        A command could encode what it reads, so no mask on its output would do.
        """
        if (version := (file, stamp_at(file))) not in self._searched:
            self._searched[version] = self._holds_secret(file, _content(*version, _OPENED_BYTES))
        if not self._searched[version]:
            return False
        with suppress(OSError):
            return file in self.files_with_keys or digest_at(Path(file)) not in self._written()
        return True

    def _holds_secret(self, file: str, content: bytes) -> bool:
        if any(key in content for key in self.real_keys):
            self.files_with_keys.add(file)
            return True
        path = file.removeprefix(str(self.places.lineage[0]))
        if _PUBLISHED.search(path) or _is_binary(content):
            return False
        found = credentials.secrets_written(path, content[:_SEARCHED_BYTES])
        if not found:
            return False
        git, name = self._git_beside(file)
        if credentials.is_for_tests(f"{path}/") and git.answer("check-ignore", name) is None:
            return False
        committed = git.attempt("cat-file", "blob", f"HEAD:{name}").stdout
        return not found <= credentials.secrets_written(path, committed)

    def _git_beside(self, file: str) -> tuple["Git", str]:
        from gonogo.workspace.git.command import Git

        return Git.at(Path(file).parent, self.environment()), f"./{Path(file).name}"

    def _is_fixture(self, file: str, is_named: bool) -> bool:
        """Among the tests, and committed. A key also counts while it only waits to be."""
        top, now = self.places.lineage[0], stamp_at(file)
        path = file.removeprefix(f"{top}/")
        if path == file or not now or not credentials.is_for_tests(path):
            return False
        if (file, now) not in self._fixtures:
            git, name = self._git_beside(file)
            self._fixtures[file, now] = (
                bool(git.answer("--literal-pathspecs", "ls-files", name))
                if is_named or credentials.is_settings(file)
                else git.attempt("check-ignore", "-q", name).returncode == 1
            )
        return self._fixtures[file, now]

    def is_denied(self, relative: str) -> bool:
        """Whether a `read_file` deny rule names a file, which keeps it from commands too."""
        return bool(self.denied) and matches(relative.lower(), self.denied)

    @cached_property
    def denied(self) -> list[str]:
        rules = map(Rule.parse, self._settings.permissions.deny)
        patterns = [rule.pattern for rule in rules if rule.tool == "read_file" and rule.pattern]
        inside = (each.removeprefix(f"{self.places.project}/").lower() for each in patterns)
        return [each if "/" in each.rstrip("/") else f"**/{each}" for each in inside]

    @property
    def seeded(self) -> Sequence[str]:
        return self._settings.worktree.copied

    def is_seeded(self, relative: str) -> bool:
        """Whether `[worktree] copy` names a file, which lets commands have it."""
        return matches(relative, self.seeded)

    def why_unwritable(self, relative: str) -> str | None:
        path = self.places.project / relative
        if ".git" in relative.casefold().split("/"):
            return "it belongs to git, and only the engine commits"
        if any(_is_within(path, folder) for folder in self._configuration):
            return "it is part of gonogo's configuration or journal"
        if any(_is_within(path, script) for script in self._scripts):
            return "a hook, an MCP server or the worktree setup runs it outside the sandbox"
        if self.is_secret(Location(path, relative)):
            return "it holds secrets"
        if self.is_denied(relative) and os.path.lexists(path):
            return "a deny rule hides the file that is there"
        return None

    @cached_property
    def _configuration(self) -> list[Path]:
        project = self.places.project
        paths = [*(project / name for name in _CONFIGURATION.split()), *self.own_paths]
        if project != BUILTIN:
            paths.append(BUILTIN)
        paths += [Path(os.path.realpath(path)) for path in paths]
        return [path for path in paths if path.is_relative_to(project)]

    @cached_property
    def _scripts(self) -> set[Path]:
        """Every word of those commands that may be a file, whether it exists yet or not."""
        settings, project = self._settings, self.places.project
        commands = [hook.command for hook in settings.hooks] + [settings.worktree.setup or ""]
        words = [word for server in settings.mcp.values() for word in server.command]
        for command in commands:
            bare = re.sub(r"\$\{?\w+\}?\"?/", "", command)
            words += re.split(r"""[\s;&|()<>='"`]+""", bare)
            words += [quoted for _, quoted in re.findall(r"""(['"])(.+?)\1""", bare)]
            for module in re.findall(r"\s-m\s+([\w.]+)", bare):
                stem = module.replace(".", "/")
                words += [f"{stem}.py", f"{stem}/__main__.py"]
        # A hook from the top of the repository runs there, and names its script from there.
        above = {hook.folder for hook in settings.hooks} - {"."}
        words += [os.path.join(folder, word) for folder in above for word in words if word]
        scripts = set()
        for word in filter(None, words):
            path = Path(os.path.realpath(project / word))
            may_be_file = os.path.isfile(path) or (
                re.search("[./]", word) and not os.path.exists(path)
            )
            if may_be_file:
                scripts |= {path, Path(os.path.normpath(project / word))}
        return scripts

    def is_key(self, variable: str) -> bool:
        return variable in self._key_names

    def _keys(self) -> list[str]:
        return [*provider_keys(self._key_names).values()]

    @cached_property
    def real_keys(self) -> list[bytes]:
        """Not the `sk-no-key-required` of a local server, which a README may well have."""
        return [os.fsencode(key) for key in self._keys() if is_random(key)]

    def environment(self) -> dict[str, str]:
        """Ours, without keys. `[sandbox] env` vouches for a variable, but never a provider's."""
        keys, vouched = self._keys(), self._settings.sandbox.env
        return {
            name: value
            for name, value in os.environ.items()
            if name not in self._key_names
            and not any(key in value for key in keys)
            and (name in vouched or not looks_like_credential(name, value))
        }
