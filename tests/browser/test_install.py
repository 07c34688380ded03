"""The two ways to start the app, on a cold server."""

import subprocess
import sys

from explorer.basics.paths import ROOT
from tests.browser.driver import Visitor, server


def test_an_installed_copy_serves_from_any_directory(browser, tmp_path):
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, ROOT], check=True)
    script = f"import sys; sys.path.insert(0, {str(site)!r}); from explorer import cli; "
    script += "from explorer.basics import paths; "
    script += f"assert str(paths.ROOT).startswith({str(site)!r}); cli.main()"
    with server([sys.executable, "-c", script], cwd=tmp_path) as address:
        visitor = Visitor(browser, address)
        visitor.open("sparse_matmul?preset=production")
        assert "3,120 tiles" in visitor.text("verdict")
        visitor.page.context.close()


def test_streamlit_run_opens_a_deep_link(browser):
    with server([sys.executable, "-m", "streamlit", "run", "app.py"], "--server.port", cwd=ROOT) as address:
        visitor = Visitor(browser, address)
        visitor.open("slice")
        assert "No findings" in visitor.text("verdict")
        visitor.page.context.close()
