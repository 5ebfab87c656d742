"""A field for each param of the chosen mission."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from textual.containers import Horizontal, Vertical
from textual.widgets import Static

from gonogo.spec.mission.params import BOOLEANS
from gonogo.tui.field import TextField
from gonogo.tui.home.choice import Choice
from gonogo.tui.text.lines import line

if TYPE_CHECKING:
    from gonogo.spec.mission.tasks import Mission

_LABEL_CELLS = 10


def _as_typed(value: object) -> str:
    """As `--param` would take it."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list) and all(isinstance(v, str) and "," not in v for v in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class Params(Vertical):
    def __init__(self, mission: str, given: Mapping[str, object]) -> None:
        super().__init__(id="params")
        self._values = {mission: {name: _as_typed(value) for name, value in given.items()}}
        """What was set for each mission, so that a look at another loses nothing."""
        self._mission = mission
        self._defaults: dict[str, str] = {}
        self._fields: dict[str, TextField | Choice] = {}

    def of(self, mission: str) -> dict[str, str]:
        """Those that differ from the mission's defaults."""
        values = self._values.setdefault(self._mission, {})
        for name, field in self._fields.items():
            values[name] = "" if field.written == self._defaults.get(name) else field.written
        return {name: text for name, text in self._values.get(mission, {}).items() if text}

    def offer(self, name: str, mission: "Mission | None") -> None:
        values, params = self.of(name), mission.params if mission else {}
        self._mission, self._fields = name, {}
        self._defaults = {param: _as_typed(default) for param, default in params.items()}
        for param in params | values:
            default, value = self._defaults.get(param, ""), values.get(param, "")
            options = mission.choices.get(param, ()) if mission else ()
            if isinstance(params.get(param), bool):
                options = ("yes", "no")
                value = _as_typed(BOOLEANS.get(value.lower(), value))
            if options:
                self._fields[param] = Choice(options, value or default)
            else:
                is_list = isinstance(params.get(param), list) and not params[param]
                example = "values, with commas between" if is_list else default or "none"
                self._fields[param] = TextField(value, example)
        self.remove_children()
        self.mount_all(map(self._row, self._fields))

    def _row(self, name: str) -> Horizontal:
        label = Static(line(name), classes="label")
        label.styles.width = max(_LABEL_CELLS, *(len(each) + 1 for each in self._fields))
        return Horizontal(label, self._fields[name])
