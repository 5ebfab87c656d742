"""What a crash must not lose is on disk before its side effect begins."""

from gonogo.models.connect import Wires, connect
from gonogo.workspace.workspace import Workspace
from tests.support.provider import calls, in_turns, submits


def stored_types(project):
    return [name for (name,) in project.sql("SELECT type FROM events")]


async def test_the_intent_is_on_disk_before_a_command_starts(project, monkeypatch):
    project.agent("w")
    project.serve(in_turns(calls(("shell", {"command": "true"})), submits()))
    run, stored = Workspace.run, []

    def look_then_run(*args, **options):
        stored.extend(stored_types(project))
        return run(*args, **options)

    monkeypatch.setattr(Workspace, "run", look_then_run)
    await project.run(agent="w", allow=["shell"])
    assert "ToolStarted" in stored


async def test_a_reservation_is_on_disk_before_its_request_is_sent(project):
    project.agent("w")
    project.serve(in_turns(calls(("glob", {"pattern": "*"})), submits()))
    reservations = []

    class Looking:
        def __init__(self, model):
            self._wire = connect(model)
            self.close = self._wire.close

        async def send(self, *args):
            reservations.append(stored_types(project).count("CallReserved"))
            return await self._wire.send(*args)

    await project.drive(await project.create(agent="w"), wires=Wires(Looking))
    assert reservations == [1, 2]
