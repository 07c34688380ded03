"""The baseline of the page benchmarks: Streamlit with one field and one heatmap."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from explorer.basics.paths import ROOT
from tests.browser.driver import server

_SCRIPT = """
import numpy as np, plotly.graph_objects as go, streamlit as st
seed = st.text_input("seed", "0")
cells = np.random.default_rng(int(seed)).integers(0, 24, (256, 256), np.uint8)
st.plotly_chart(go.Figure(go.Heatmap(z=cells), {"meta": seed}))
"""


@contextmanager
def bare_server() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "bare.py")
        script.write_text(_SCRIPT)
        # From ROOT, the bare page gets the app's Streamlit settings.
        command = [sys.executable, "-m", "streamlit", "run", str(script)]
        with server(command, "--server.port", cwd=ROOT, stdout=subprocess.DEVNULL) as address:
            yield address
