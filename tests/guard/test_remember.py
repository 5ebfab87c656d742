import subprocess

import pytest

from gonogo.guard.remember import allow_always
from gonogo.spec.config.trust import settings_powers, untrusted
from gonogo.spec.parse.source import read_toml
from gonogo.spec.problems import BadInput

LOCAL = ".gonogo/settings.local.toml"
RULE = "shell(echo \"a\\b\" 'c')"


@pytest.mark.parametrize(
    "before",
    [
        "# mine",
        '# allow = ["web_search"]\n[permissions] # mine\ndeny = ["screenshot"]',
        '[permissions]\nallow = [ # mine\n  "web_search", # why\n]\n',
        '\ufeff[permissions]\r\nallow = "web_search" # mine\r\n',
        'permissions.deny = ["screenshot"] # mine\n[sandbox]\nports = [5432]\n',
        'permissions = { deny = ["screenshot"] } # mine\n',
    ],
)
def test_the_rule_is_added_once_and_nothing_is_lost(project, before):
    path = project.write(LOCAL, before)
    allow_always(project.places, [RULE])
    allow_always(project.places, [RULE])
    assert read_toml(path).data["permissions"]["allow"].count(RULE) == 1
    after = iter(path.read_bytes().decode())
    assert all(character in after for character in before)


def test_only_the_new_rules_become_trusted(project):
    path = project.write(LOCAL, '[permissions]\nallow = ["unsandboxed"]\n')
    allow_always(project.places, [RULE])
    (power,) = untrusted(project.places, settings_powers(read_toml(path)))
    assert "unsandboxed" in power.text


def test_a_new_file_is_ignored_by_git(project):
    project.git("init")
    allow_always(project.places, [RULE])
    assert project.places.local_settings.exists()
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=project.root) == b""


def test_a_damaged_file_is_left_alone(project):
    path = project.write(LOCAL, "[permissions")
    with pytest.raises(BadInput):
        allow_always(project.places, [RULE])
    assert path.read_text() == "[permissions"
