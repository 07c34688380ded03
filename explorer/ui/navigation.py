"""The pages and their addresses. A page's URL is its file's name."""

from pathlib import Path

from explorer.core.paths import ROOT

SECTIONS = {
    "": {"home": "Home"},
    "Learn": {"layout": "Layouts", "instruction": "Instructions"},
    "Kernels": {"sparse_matmul": "Sparse 4:2 matmul", "slice": "Slice", "attention_update": "AttentionUpdate"},
}


def page_path(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"
