"""The one place that depends on plotly.js's private parts. tests/browser/test_private_parts.py pins them."""

from pathlib import Path

SCRIPT = Path(__file__).with_name("geometry.js").read_text(encoding="utf-8")
STYLE = Path(__file__).with_name("overrides.css").read_text(encoding="utf-8")
