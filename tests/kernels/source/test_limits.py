"""Code that never ends or asks for too much is stopped, and the compiler sees only the operator's files."""

import io
import zipfile

import pytest

import explorer
from explorer.kernels.source import cores, reading
from explorer.kernels.source.building import sandbox, toolchain
from tests.kernels.source.small_kernel import FILE, marked_line, plan_of, text_of

PRIVATE = "words_of_another_user"


@pytest.mark.parametrize(
    ("body", "top", "words"),
    [
        ("for (uint32_t done = 0; done < 64; done += core) {} // here", "", "Is this loop endless"),
        ("Deeper(0);", "int Deeper(int level) { return Deeper(level) + 1; } // here", "Is this recursion endless"),
        ("for (;;) new char[1 << 28]; // here", "", "more than 1,024 MiB"),
        ("Elsewhere(); // here", "void Elsewhere();", "Elsewhere, which is not defined in any file"),
    ],
)
def test_code_that_cannot_end_names_its_line(monkeypatch, body, top, words):
    monkeypatch.setattr(sandbox, "FUEL", 10**8)
    text = text_of(body, top)
    (finding,) = plan_of(text).check()
    assert (finding.kind, finding.file, finding.line) == ("not-checked", FILE, marked_line(text))
    assert words in finding.message


def test_an_endless_loop_of_copies_ends_at_the_budget(monkeypatch):
    monkeypatch.setattr(cores, "MAX_GM_RECORDS", 1000)
    text = text_of("for (;;) DataCopy(a, x, 64); // here")
    (finding,) = plan_of(text, cores=4).check()
    assert (finding.kind, finding.core, finding.line) == ("not-checked", 0, marked_line(text))
    assert "endless loop" in finding.message


def test_the_compilers_time_is_limited(monkeypatch):
    plan_of(text_of(""))
    monkeypatch.setattr(toolchain, "COMPILER_SECONDS", 0.001)
    with pytest.raises(explorer.CaseError, match="the compiler did not finish within"):
        plan_of(text_of("// not yet compiled"))


@pytest.fixture
def outside(tmp_path):
    """A valid header that is not among the operator's files."""
    path = tmp_path / "outside.h"
    path.write_text(f"int {PRIVATE};\n")
    return path


@pytest.mark.parametrize("climb", ["", "../" * 12, "/operator/../", "/tracing/" + "../" * 12])
@pytest.mark.parametrize("line", ['#include "PATH"', "#include <PATH>", 'const char data[] = {\n#embed "PATH"\n};'])
def test_a_file_outside_the_upload_is_not_found(outside, climb, line):
    path = climb + outside.as_posix().lstrip("/") if climb else outside.as_posix()
    with pytest.raises(explorer.CaseError, match=rf"{FILE}:\d+: .*file not found"):
        plan_of(text_of("", line.replace("PATH", path)))


@pytest.mark.parametrize(("body", "top"), [("", "ASSEMBLY"), ("ASSEMBLY", "")])
def test_assembly_cannot_include_a_file(outside, body, top):
    text = text_of(body, top).replace("ASSEMBLY", f'asm(".incbin \\"{outside.as_posix()}\\""); // here')
    with pytest.raises(explorer.CaseError, match=rf"{FILE}:{marked_line(text)}: .*assembly") as refusal:
        plan_of(text)
    assert PRIVATE not in str(refusal.value)


def test_the_existence_of_a_file_stays_unknown(outside):
    top = f'#if __has_include("{outside.as_posix()}") || !__has_include("{FILE}")\n#error\n#endif'
    assert plan_of(text_of("", top)).check() == []


def test_running_code_opens_no_file(outside):
    assert plan_of(text_of(f'assert(!fopen("{outside.as_posix()}", "r"));', "#include <cstdio>")).check() == []


def test_a_case_cannot_place_a_file_outside(tmp_path):
    target = tmp_path / "written.h"
    for path in (target.as_posix(), "../" * 12 + target.as_posix().lstrip("/")):
        with pytest.raises(explorer.CaseError, match="not a relative path"):
            explorer.plan({"kernel": "source", "problem": {"files": {FILE: text_of(""), path: ""}}})
    assert not target.exists()


def zip_of(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    return data.getvalue()


def test_a_zip_with_too_many_entries_is_refused(monkeypatch):
    monkeypatch.setattr(reading, "MAX_ZIP_ENTRIES", 3)
    files = {FILE: "", "a.txt": "", "b.txt": ""}
    assert reading.source_files({"op.zip": zip_of(files)}) == {FILE: ""}
    with pytest.raises(explorer.CaseError, match="more than 3 entries"):
        reading.source_files({"op.zip": zip_of(files | {"c.txt": ""})})


def test_a_zip_that_is_too_large_is_refused(tmp_path):
    with (path := tmp_path / "op.zip").open("wb") as file:
        file.truncate(reading.MAX_ZIP_BYTES + 1)
    with pytest.raises(explorer.CaseError, match="limit"):
        explorer.read_operator(path)


def test_a_zip_that_understates_a_size_is_refused():
    size = reading.MAX_SOURCE_BYTES + 1
    data = zip_of({FILE: " " * size}).replace(size.to_bytes(4, "little"), (10).to_bytes(4, "little"))
    with pytest.raises(explorer.CaseError, match="cannot be unpacked"):
        reading.source_files({"op.zip": data})


def test_the_limit_counts_all_zips_together():
    half = " " * (reading.MAX_SOURCE_BYTES // 2 + 1)
    with pytest.raises(explorer.CaseError, match="the limits are"):
        reading.source_files({"a.zip": zip_of({"a.cpp": half}), "b.zip": zip_of({"b.cpp": half})})


def test_a_path_that_two_uploads_fill_differently_is_named():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("kernel.cpp", "// old")
    with pytest.raises(explorer.CaseError, match=r"kernel\.cpp.* twice"):
        reading.source_files({"kernel.cpp": b"// new", "operator.zip": packed.getvalue()})


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_line_ends_change_nothing(line_end):
    assert reading.source_files({"a.cpp": line_end.join([b"// one", b"int two;"])}) == {"a.cpp": "// one\nint two;"}
