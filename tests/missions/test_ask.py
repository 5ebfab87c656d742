from tests.support.provider import calls, submits

READ = calls(("read_file", {"path": "retry.py"}))


def answers(quote):
    claim = {"text": "Three attempts", "evidence": [{"source": "retry.py", "quote": quote}]}
    return submits("It tries three times.", output={"answered": "fully"}, claims=[claim])


def test_a_question_is_answered_with_no_approval_and_no_repository(project):
    project.write("retry.py", "ATTEMPTS = 3\n")
    provider = project.serve({"explainer": [READ, answers("ATTEMPTS = 3")]})
    done = project.cli("run", "-m", "ask", "How often does it retry?", expect=0)
    assert done.stdout.startswith("It tries three times.")
    assert set(provider.requests[0].tools) == {"read_file", "glob", "grep", "submit"}


async def test_results_come_back_in_the_order_of_their_calls(project):
    project.write("retry.py", "ATTEMPTS = 3\n")
    slow_then_quick = calls(("grep", {"pattern": "ATTEMPTS"}), ("read_file", {"path": "retry.py"}))
    provider = project.serve({"explainer": [slow_then_quick, answers("ATTEMPTS = 3")]})
    await project.run(mission="ask")
    assert [text[:2] for text in provider.requests[-1].results] == ["re", "1\t"]


async def test_an_answer_that_rests_on_nothing_is_refused(project):
    project.write("retry.py", "ATTEMPTS = 5\n")
    bare = submits("It tries three times.", output={"answered": "fully"})
    project.serve({"explainer": [READ, bare, answers("ATTEMPTS = 3")]})
    state = await project.run("How often does it retry?", mission="ask")
    assert state.status == "failed"
    assert state.tasks["answer"].handoff is None
