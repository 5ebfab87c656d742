"""After an apply that changed a lock file, offers to install it in the user's own environment."""

from collections.abc import Iterable
from dataclasses import dataclass

from gonogo.engine.activity import Slot
from gonogo.engine.gates.gates import Gates
from gonogo.engine.gates.request import GateRequest
from gonogo.journal import events as ev
from gonogo.journal.recorder import Recorder
from gonogo.journal.state import TaskState
from gonogo.workspace.installs import install, install_command
from gonogo.workspace.protected import Protected

_WHY = "Your environment lacks what the change needs. Packages can run code as they install."


@dataclass(frozen=True)
class Installer:
    _recorder: Recorder
    _gates: Gates
    _protected: Protected
    _task: TaskState
    _slot: Slot

    async def offer(self, subject: str, applied: Iterable[ev.FileWritten], *, ask: bool) -> None:
        """The change is applied whatever comes of this, so nothing here fails the task."""
        task, project = self._task, self._protected.places.project
        if not (command := install_command(project, {each.path for each in applied})):
            return None
        left = f"A lock file changed. To install it, run: {command}"
        shown = (
            ev.Exhibit("command", "In your project, with all your rights", command),
            ev.Exhibit("text", "Why it asks", _WHY),
        )
        prompt = "The change is applied, and it changed a lock file. Install that now?"
        request = GateRequest(task.id, "tool", prompt, shown, "Install", "Not now")
        if not ask or not (await self._gates.ask(subject, request, self._slot)).go:
            return self._note(left)
        if subject in task.attempt.started_calls:
            return self._note(f"The engine stopped during the install. {left}")
        self._recorder.emit(
            ev.ToolStarted(task.id, subject), ev.TaskHeld(task.id, f"running {command}")
        )
        await self._recorder.commit()
        result = await install(command, self._protected)
        self._recorder.emit(ev.TaskHeld(task.id, ""))
        if result.exit_code == 0:
            return self._note(f"Installed with `{command}`.")
        return self._note(f"`{command}` failed, and the change stays:\n{result.output[-2000:]}")

    def _note(self, text: str) -> None:
        self._recorder.emit(ev.Noted(text, self._task.id))
