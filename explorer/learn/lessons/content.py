"""The lessons in data/lessons.toml, and the cases that they show."""

import copy
from dataclasses import dataclass, field
from functools import cache, cached_property, reduce
from typing import Any, NamedTuple

from explorer.basics.data_files import read_data_file
from explorer.basics.messages import Message
from explorer.basics.paths import DATA
from explorer.core.cases.presets import presets

Case = dict[str, Any]


class Setting(NamedTuple):
    """One position of a lesson's knob.

    `fixed` is the correct version of a `case` with a bug in its source. `matrix` gives the `layout`, `rows` and `cols`
    of what a copy reads. `option` is the knob's value.
    """

    case: Case
    option: Any
    fixed: Case | None = None
    matrix: dict[str, Any] | None = None


@dataclass(frozen=True)
class Lesson:
    """A text, a picture with several settings, and a question. docs/gallery.md describes the keys."""

    title: Message
    text: Message
    picture: str
    knob: dict[str, Any]
    question: Message
    ask: dict[str, Any]
    case: Case = field(default_factory=dict)
    matrix: dict[str, Any] | None = None
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    example: dict[str, Any] = field(default_factory=dict)
    view: str = ""
    onward: Case = field(default_factory=dict)

    @property
    def knob_label(self) -> str:
        """The name of a field is not translated."""
        return self.knob["title"].render() if "title" in self.knob else self.knob["field"].rpartition(".")[2]

    @cached_property
    def settings(self) -> dict[str, Setting]:
        return {str(option): self._setting(option) for option in self.knob.get("options", self.stages)}

    @property
    def first_setting(self) -> str:
        return str(self.knob.get("first", next(iter(self.settings))))

    def _setting(self, option: Any) -> Setting:
        stage = self.stages.get(option, {})
        if not self.example:
            return Setting(
                self._turned(stage.get("case", self.case), option), option, None, stage.get("matrix", self.matrix)
            )
        broken, fixed = (
            self._turned(presets("source")[self.example[name]].case, option) for name in ("broken", "fixed")
        )
        files = broken["problem"]["files"]
        for statement in stage.get("remove", ()):
            lines = files[self.example["file"]].splitlines(keepends=True)
            del lines[[line.strip() for line in lines].index(statement)]
            files[self.example["file"]] = "".join(lines)
        return Setting(broken, option, fixed)

    def _turned(self, case: Case, option: Any) -> Case:
        """A copy of `case` with the knob at `option`."""
        case = copy.deepcopy(case)
        changes = self.example.get("set", {}) | ({self.knob["field"]: option} if "field" in self.knob else {})
        for path, value in changes.items():
            *sections, name = path.split(".")
            reduce(lambda section, key: section.setdefault(key, {}), sections, case)[name] = value
        return case


@cache
def lessons() -> dict[str, Lesson]:
    """By name, in the file's order. A link holds the name, so a new lesson can go anywhere but first."""
    return {name: Lesson(**entry) for name, entry in read_data_file(DATA / "lessons.toml").items()}
