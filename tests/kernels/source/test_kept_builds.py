"""What stays on disk between processes: the examples' builds and the runtime's machine code, never a user's code."""

import pytest

import explorer
from explorer.core.cases.presets import presets
from explorer.kernels.source.building import cache, entries, host, kernel, sandbox, toolchain
from tests.kernels.source.small_kernel import plan_of, text_of


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Only for the kept results. The compiled headers stay where they are."""
    plan_of(text_of(""))
    tmp_path.chmod(0o700)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    return tmp_path


def as_a_new_process():
    for cached in (entries._entries_of, host._compiled, host._linked, kernel.build_kernel):
        cached.cache_clear()


def test_an_example_is_compiled_once_and_a_changed_file_is_not_kept(folder, monkeypatch):
    case = presets("source")["lost-tail"].case
    as_a_new_process()
    findings, stored = explorer.plan(case).check(), set(folder.iterdir())
    as_a_new_process()
    tools, run = [], toolchain._run
    monkeypatch.setattr(toolchain, "_run", lambda tool, *others: tools.append(tool) or run(tool, *others))
    assert explorer.plan(case).check() == findings != []
    assert not tools

    files = {path: f"{text}// mine\n" for path, text in case["problem"]["files"].items()}
    assert explorer.plan(case | {"problem": case["problem"] | {"files": files}}).check() == findings
    assert tools and set(folder.iterdir()) == stored


def test_other_inputs_and_a_damaged_file_are_built_again(folder):
    assert cache.kept("one", lambda: b"first") == cache.kept("one", lambda: b"second") == b"first"
    (file,) = folder.iterdir()
    assert cache.kept("two", lambda: b"second") == b"second"
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.kept("one", lambda: b"third") == cache.kept("one", lambda: b"fourth") == b"third"


def test_a_folder_that_others_can_write_to_is_not_read(folder):
    cache.kept("one", lambda: b"first")
    folder.chmod(0o770)
    assert cache.kept("one", lambda: b"second") == b"second"


def test_the_number_of_kept_files_is_limited(folder, monkeypatch):
    monkeypatch.setattr(cache, "_MOST_KEPT", 3)
    for number in range(5):
        cache.kept(number, bytes)
    assert len(list(folder.iterdir())) == 3


def test_machine_code_that_cannot_be_loaded_is_replaced(monkeypatch):
    monkeypatch.setattr(sandbox, "kept", lambda inputs, build: b"for another processor")
    assert "begin_core" in {export.name for export in sandbox._runtime.__wrapped__().exports}
