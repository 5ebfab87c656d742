"""Joins streamed fragments into tool calls, though servers omit and repeat indexes and ids."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from gonogo.journal.messages import ToolCall
from gonogo.models.wires.encoding import encode, json_object
from gonogo.models.wires.history import stamped
from gonogo.spec.base import Json
from gonogo.spec.config.model import Model

_SIGNATURE_FIELDS = ("extra_content", "provider_specific_fields")


@dataclass(slots=True)
class _Call:
    index: int | None
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    native: Json = field(default_factory=dict)
    may_be_echo: bool = False
    """It began by repeating a finished call's header, and is a call only if arguments follow."""

    @property
    def is_whole(self) -> bool:
        ends = bool(self.arguments) and self.arguments[-1].rstrip()[-1:] in ("}", "")
        return ends and json_object("".join(self.arguments)) is not None


class Calls:
    def __init__(self) -> None:
        self._calls: list[_Call] = []

    def __bool__(self) -> bool:
        return bool(self._calls)

    def add(self, fragment: Json) -> str:
        """Returns what the fragment adds, to be shown."""
        function = fragment.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        if not isinstance(arguments, str):
            arguments = encode(arguments).decode()
        call = self._owner(fragment.get("index"), str(fragment.get("id") or ""), name)
        heading = f"{name} " if name and not call.name else ""
        call.name = call.name or name
        if arguments:
            call.arguments.append(arguments)
        for key in _SIGNATURE_FIELDS:
            if fragment.get(key):
                call.native[key] = fragment[key]
        return heading + arguments

    def finished(self, model: Model) -> Iterator[ToolCall]:
        for call in self._calls:
            if call.arguments or (call.name and not call.may_be_echo):
                yield ToolCall(
                    call.id, call.name, "".join(call.arguments), stamped(model, call.native)
                )

    def _owner(self, index: int | None, call_id: str, name: str) -> _Call:
        at_index = [call for call in self._calls if index is None or call.index == index]
        with_id = [call for call in at_index if call_id and call.id == call_id]
        if not name and not at_index:
            # Some servers number every fragment afresh.
            at_index = [call for call in self._calls if not call_id or call.id == call_id]
        if not at_index:
            return self._open(_Call(index, call_id))
        call = (with_id or at_index)[-1]
        if name and call.name:
            if name != call.name or (call_id and call.id and call_id != call.id):
                return self._open(_Call(index, call_id))
            if call.is_whole:
                return self._open(_Call(index, call_id, may_be_echo=True))
        call.id = call.id or call_id
        return call

    def _open(self, call: _Call) -> _Call:
        self._calls.append(call)
        return call
