"""Tells the operators of the presets from a user's code. Only builds of the former are kept on disk."""

from functools import cache

from explorer.core.cases.presets import presets
from explorer.kernels.source.building.project import Files, as_compiled


@cache
def _example_files() -> set[tuple[str, str]]:
    operators = (preset.case["problem"]["files"] for preset in presets("source").values())
    return {(path, as_compiled(path, files)) for files in operators for path in files}


def is_example(files: Files) -> bool:
    return _example_files().issuperset(files)
