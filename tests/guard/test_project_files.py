"""Instructions and skills, as a project's files give them."""

import json

import pytest

from gonogo.guard.project_files import ProjectFiles
from gonogo.spec.config.settings import merge_settings, settings_sources
from gonogo.spec.config.trust import remember
from gonogo.spec.places import Places
from gonogo.spec.problems import BadInput
from tests.tools.harness import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path)
    project.write(".git/HEAD")
    project.write("web/index.js")
    monkeypatch.setenv("HOME", str(project.outside / "user"))
    return project


def files_of(project, folder=".", request=""):
    places = Places.of(project.root / folder)
    return ProjectFiles(places, merge_settings(settings_sources(places)), request)


def names(found):
    return [each.name for each in found]


def told(files):
    return "\n".join(map(str, files.instructions.at_start()))


def link(project, path, target):
    (project.root / path).parent.mkdir(parents=True, exist_ok=True)
    (project.root / path).symlink_to(target)


def test_instructions_run_from_the_top_of_the_repository_down(project):
    wanted = ["AGENTS.md", "CLAUDE.md", "docs/a.md", ".claude/rules/x/style.md", "CLAUDE.local.md"]
    for name in (
        *wanted,
        "web/AGENTS.md",
        "web/AGENTS.override.md",
        "api/AGENTS.md",
        "../AGENTS.md",
    ):
        project.write(name, f"From {name}")
    project.write("CLAUDE.md", "@AGENTS.md\n\nFollow @docs/a.md.")
    assert names(files_of(project).instructions.at_start()) == wanted
    from_web = names(files_of(project, "web").instructions.at_start())
    assert from_web == [*(f"../{name}" for name in wanted), "AGENTS.override.md"]


def test_a_home_folder_in_git_is_not_the_projects_repository(project, monkeypatch):
    monkeypatch.setenv("HOME", str(project.root))
    project.write(".claude/CLAUDE.md", "Personal")
    assert told(files_of(project, "web")) == ""


def test_a_link_or_a_copy_is_given_once(project):
    project.write("AGENTS.md", "Use tabs.")
    project.write(".claude/CLAUDE.md", "\ufeffUse tabs.\r\n")
    link(project, "CLAUDE.md", "AGENTS.md")
    assert told(files_of(project)).count("Use tabs.") == 1


@pytest.mark.parametrize(
    ("text", "is_import"),
    [
        ("- see **@docs/a_b.md**", True),
        ("(@./docs/a_b.md#part), too", True),
        ("<rules>\n@docs/a_b.md\n</rules>", True),
        ("規約：@docs/a_b.mdを参照。", True),
        ("@docs/with\\ space.md", True),
        ("`@docs/a_b.md` and ``x @docs/a_b.md``", False),
        ("1. Run\n\n   ~~~\n   @docs/a_b.md\n   ~~~", False),
        ("<!--\n@docs/a_b.md\n-->", False),
        ("me@docs/a_b.md and @types/node", False),
    ],
)
def test_an_import_is_a_path_in_prose(project, text, is_import):
    project.write("docs/a_b.md", "Imported")
    project.write("docs/with space.md", "Imported")
    project.write("CLAUDE.md", text)
    assert ("Imported" in told(files := files_of(project))) == is_import
    assert files.left_out == []


def test_comments_to_maintainers_are_dropped_but_not_from_code(project):
    project.write("CLAUDE.md", "A\n\n<!-- one\ntwo -->\nB\n```\n<!-- three -->\n```")
    assert files_of(project).instructions.at_start()[0].text == "A\n\nB\n```\n<!-- three -->\n```"


def test_imports_go_four_deep_from_each_file_and_what_fails_is_named(project):
    project.write("CLAUDE.md", "@d/1.md @gone.md @logo.png @huge.json")
    project.write("logo.png", b"\x89PNG\0")
    project.write("huge.json", " " * 300_000)
    for n in range(1, 6):
        project.write(f"d/{n}.md", f"@../CLAUDE.md @{n + 1}.md")
    files = files_of(project)
    assert names(files.instructions.at_start())[1:] == [f"d/{n}.md" for n in range(1, 5)]
    named = [each.what.partition(":")[0] for each in files.left_out]
    assert named == ["@5.md", "@gone.md", "@logo.png", "@huge.json"]


def test_instructions_that_cannot_be_read_stop_the_run(project):
    project.write("AGENTS.md", "Use tabs.".encode("utf-16"))
    with pytest.raises(BadInput, match="not UTF-8"):
        told(files_of(project))


@pytest.mark.parametrize("folder", [".", "web"])
@pytest.mark.parametrize("path", [".env", "~/.ssh/id_rsa", "private/notes.md", "harmless.md"])
def test_no_import_carries_a_secret_or_a_denied_file(project, path, folder):
    for name in (".env", "../user/.ssh/id_rsa", "private/notes.md"):
        project.write(name, "hunter2")
    link(project, "harmless.md", ".env")
    link(project, "AGENTS.md", ".env")
    project.write(".claude/settings.json", '{"permissions": {"deny": ["Read(/private/**)"]}}')
    project.write("CLAUDE.md", f"@{path}")
    files = files_of(project, folder)
    assert "hunter2" not in told(files)
    assert not files.waiting and len(files.notes()) == 2


@pytest.mark.parametrize("path", ["../team.md", "~/.claude/mine.md", "linked.md"])
def test_a_file_from_outside_needs_trust_and_so_do_its_own_imports(project, path):
    project.write("../other.md", "Further")
    for name in ("../team.md", "../user/.claude/mine.md"):
        project.write(name, f"Outside @{project.outside}/other.md")
    link(project, "linked.md", "../team.md")
    project.write("CLAUDE.md", f"@{path}")
    for awaited in ("Outside", "Further"):
        files = files_of(project)
        assert awaited not in told(files)
        assert "gonogo trust" in files.notes()[0]
        remember(Places.of(project.root), files.waiting)
        assert awaited in told(files_of(project))


def test_a_folder_in_someone_elses_repository_cannot_import_from_above_itself(project):
    project.write("diary.md", "Private")
    project.write("web/CLAUDE.md", "@../diary.md")
    assert "Private" not in told(files_of(project, "web"))


@pytest.mark.parametrize(
    "paths",
    [
        '\n  - "docs/*"\n  - "web/**/*.{js,ts}"  # both',
        " docs/*, **/*.{js,ts}",
        ' "docs/*, web/*.js"',
        " ['web/**']",
        "\r\n- web/*.js\r\nother: api/**",
    ],
)
def test_a_folders_instructions_and_a_rule_for_paths_are_due_at_their_files(project, paths):
    project.write(".claude/rules/js.md", f"---\npaths:{paths}\n---\nNo semicolons.")
    project.write("web/AGENTS.md", "Use pnpm.")
    project.write("web/.claude/skills/css/SKILL.md", "Styles")
    files = files_of(project)
    assert told(files) == "" and files.due_for("api/a.py") == []
    due = [".claude/rules/js.md", "web/AGENTS.md", "web/.claude/skills/css/SKILL.md"]
    assert names(files.due_for("web/index.js")) == due
    assert names(files_of(project, "web").due_for("index.js")) == ["../.claude/rules/js.md"]


def test_neither_a_dependency_nor_a_denied_folder_gives_instructions(project):
    project.write(".claude/settings.json", '{"permissions": {"deny": ["Read(private/**)"]}}')
    for folder in ("node_modules/left-pad", "private"):
        project.write(f"{folder}/AGENTS.md", "Theirs")
        assert files_of(project).due_for(f"{folder}/a.js") == []


def test_excluded_instructions_stay_out(project):
    project.write("web/CLAUDE.md", "Theirs")
    project.write(".claude/settings.local.json", '{"claudeMdExcludes": ["**/web/CLAUDE.md"]}')
    assert files_of(project).due_for("web/index.js") == []


def test_only_skills_that_a_model_may_load_are_offered(project):
    skills = {
        "plain": "# Formats tables\n\nSteps",
        "folded": "---\ndescription: >\n  Two\n  lines\nwhen_to_use: Often.\n---\n",
        "deploy": "---\nname: [broken\ndisable-model-invocation: True\n---\n",
        "denied": "x",
        "off": "x",
    }
    for name, text in skills.items():
        project.write(f".claude/skills/{name}/SKILL.md", text)
    project.write(".claude/commands/git/sync.md", "---\ndescription: Syncs.\n---\n")
    settings = {"permissions": {"deny": ["Skill(denied *)"]}, "skillOverrides": {"off": "off"}}
    project.write(".claude/settings.json", json.dumps(settings))
    offered = {each.name: each.description for each in files_of(project, "web").skills.at_start()}
    assert offered == {
        "git:sync": "Syncs.",
        "folded": "Two lines Often.",
        "plain": "Formats tables",
    }
    assert "deploy" in names(files_of(project, request="/deploy it").skills.at_start())


def test_a_skill_that_another_of_its_name_replaces_is_named(project):
    for folder in (".claude", ".agents"):
        project.write(f"{folder}/skills/twin/SKILL.md", "The same")
        project.write(f"{folder}/skills/pdf/SKILL.md", f"For {folder}")
    files = files_of(project)
    assert [each.description for each in files.skills.at_start()] == ["For .agents", "The same"]
    assert [each.what.partition(":")[0] for each in files.left_out] == ["the skills pdf"]


@pytest.mark.parametrize("linked", ["", "/SKILL.md"])
async def test_a_skill_that_is_a_link_loads_with_its_files(project, linked):
    project.write("shared/pdf/SKILL.md", "Read steps.md")
    project.write("shared/pdf/steps.md", "Step one")
    link(project, f".claude/skills/pdf{linked}", project.root / f"shared/pdf{linked}")
    task = project.task(skills=files_of(project).skills.at_start())
    assert "Read steps.md" in (await task.call("skill", name="pdf")).text
    assert "Step one" in (await task.call("skill", name="pdf", file="steps.md")).text
    assert (await task.call("skill", name="pdf", file="../../web/index.js")).is_error


async def test_a_skill_from_outside_loads_after_trust_and_deny_rules_still_bind(project):
    project.write("../elsewhere/SKILL.md", "Steps")
    project.write("../elsewhere/data.csv", "Rows")
    link(project, ".claude/skills/pdf", project.outside / "elsewhere")
    files = files_of(project)
    assert files.skills.at_start() == ()
    remember(Places.of(project.root), files.waiting)
    task = project.task(skills=files_of(project).skills.at_start(), deny=["read_file(*.csv)"])
    assert "Steps" in (await task.call("skill", name="pdf")).text
    assert (await task.call("skill", name="pdf", file="data.csv")).is_error
