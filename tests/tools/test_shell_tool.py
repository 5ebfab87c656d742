async def test_the_result_says_what_was_kept_and_dropped(project):
    project.write("src/a.txt")
    task = project.task(writes=["src"])
    command = "echo hi | tee src/a.txt b.txt c.txt; exit 3"
    outcome = await task.call("shell", command=command)
    assert (outcome.exit_code, outcome.is_error, outcome.source) == (3, True, command)
    assert outcome.text.startswith("hi\n[Exit code 3]\n[Changes kept: src/a.txt]\n")
    assert "dropped: b.txt, c.txt: it is outside your writes (src)" in outcome.text
    assert not (project.root / "b.txt").exists()


async def test_long_output_keeps_both_ends(project):
    text = (await project.task().call("shell", command="seq 100000")).text
    assert text.startswith("1\n2\n")
    assert text.endswith("100000\n[Exit code 0]")
    assert "pipe it through" in text
    assert len(text) < 25_000


async def test_a_timeout_is_no_exit_code(project):
    outcome = await project.task().call("shell", command="sleep 100", timeout_s=1)
    assert (outcome.exit_code, outcome.is_error) == (None, True)
    assert "raise timeout_s" in outcome.text
