"""The pages and their addresses. A page's URL is its file's name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from explorer.basics.paths import ROOT
from explorer.core.cases.document import to_link

SECTIONS = {
    "": {"home": "Home"},
    "Learn": {"learn": "Lessons", "layout": "Layouts", "instruction": "Instructions", "masks": "Attention masks"},
    "Explore": {
        "matmul": "Matmul",
        "sparse_matmul": "Sparse 4:2 matmul",
        "slice": "Slice",
        "flash_attention": "FlashAttention",
        "attention_update": "AttentionUpdate",
        "compare": "Compare two cases",
        "sweep": "Sweep",
    },
    "Debug": {
        "read": "Read logs",
        "custom": "Your own kernel",
        "diff": "Compare my offsets",
        "tensors": "Compare my tensors",
        "shrink": "Smallest failing shape",
        "gallery": "Bug gallery",
    },
}


def page_path(name: str) -> Path:
    return ROOT / "pages" / f"{name}.py"


def case_link(case: Mapping[str, Any], label: str, **view: object) -> None:
    """A link that opens a case on its kernel's page."""
    parameters = {"case": to_link(case)} | {name: str(value) for name, value in view.items()}
    st.page_link(page_path(case["kernel"]), label=label, icon=":material/arrow_forward:", query_params=parameters)
