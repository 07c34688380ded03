"""The manual against the product."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-c", "from explorer.cli import main; main()"]
READMES = [ROOT / "README.md", ROOT / "README.zh-CN.md"]
MANUAL = sorted((ROOT / "docs").glob("*.md"))


@pytest.mark.parametrize("page", READMES + MANUAL, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\(([\w/.-]+)[#)]", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_the_readme_lists_every_page(readme):
    assert {page.name for page in MANUAL} <= set(re.findall(r"docs/(\w+\.md)", readme.read_text(encoding="utf-8")))


@pytest.mark.parametrize("readme", READMES, ids=lambda page: page.name)
def test_the_readmes_first_check_works(readme):
    arguments = re.search(r"^    tiling-explorer (trace .+)", readme.read_text(encoding="utf-8"), re.MULTILINE)[1]
    done = subprocess.run([*COMMAND, *arguments.split()], cwd=ROOT, capture_output=True, encoding="utf-8")
    assert done.returncode == 0 and "48" in done.stdout


def test_following_the_guide_adds_a_working_kernel(tmp_path):
    for part in ("explorer", "pages", "data"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "tests" / "headless.py", tmp_path)
    guide = (ROOT / "docs" / "adding_a_kernel.md").read_text(encoding="utf-8")
    for path, text in re.findall(r"^`(\S+/row_scale\S+)`.*?```\w+\n(.*?)```", guide, re.DOTALL | re.MULTILINE):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")
    script = """
import explorer
from explorer.core.cases.presets import presets
from explorer.views import pictures
from pathlib import Path
from headless import open_page
good, broken = (explorer.plan(preset.case) for preset in presets("row_scale").values())
assert good.check() == [] and good.run().ok and broken.check() and not broken.run().ok
assert explorer.sweep(good.clean_case, {"tileRows": [8, 16]}).host.tolist() == [False, True]
assert len(open_page("row_scale", preset="tails", view="heights").tabs) == 6
assert sorted(pictures(good)["Rows in each tile"].data[0].y) == [4] + [16] * 6
Path("host.log").write_text("RowScale tiling: M=100, N=64, tileRows=8")
assert explorer.plan(explorer.read("host.log")[0].case()).tiling == {"tileRows": 8, "tiles": 13}
assert any("Row scale" in link.proto.label for link in open_page("home").get("page_link"))
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_the_walk_through_prints_what_it_shows(tmp_path):
    shutil.copytree(ROOT / "data" / "samples", tmp_path / "data" / "samples")
    guide = (ROOT / "docs" / "debugging.md").read_text(encoding="utf-8")
    steps = re.findall(r"^\$ tiling-explorer (.+)\n((?:[^$`].*\n)*)", guide, re.MULTILINE)
    assert len(steps) == 6
    for arguments, shown in steps:
        printed = subprocess.run(
            [*COMMAND, *arguments.split()], cwd=tmp_path, capture_output=True, encoding="utf-8"
        ).stdout
        assert set(shown.splitlines()) <= set(printed.splitlines())
