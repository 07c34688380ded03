"""Without a command: serve the app."""

import os
from typing import Annotated

import typer

from explorer.basics.limits import ALLOW_SOURCE_VARIABLE, DEFAULT_SERVER_RUN_BYTES, RUN_LIMIT_VARIABLE
from explorer.basics.messages import tr
from explorer.basics.paths import ROOT
from explorer.cli.common import app

_LOOPBACK = "127.0.0.1"


@app.callback(invoke_without_command=True)
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8501,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Anyone who reaches it can use the app.")
    ] = _LOOPBACK,
    max_run_memory: Annotated[
        int,
        typer.Option(min=1, metavar="MIB", envvar=RUN_LIMIT_VARIABLE, help="The most that a visitor's run may use."),
    ] = DEFAULT_SERVER_RUN_BYTES >> 20,
    allow_source: Annotated[
        bool,
        typer.Option(
            "--allow-source", envvar=ALLOW_SOURCE_VARIABLE, help="With --host, let visitors compile and trace source."
        ),
    ] = False,
) -> None:
    """See, run and debug the tiling of Ascend NPU kernels. Without a command, serve the app."""
    if context.invoked_subcommand:
        return
    from explorer.ui import streamlit_internals

    os.environ[RUN_LIMIT_VARIABLE] = str(max_run_memory)
    os.environ[ALLOW_SOURCE_VARIABLE] = str(int(allow_source))
    options = [f"--server.port={port}", f"--server.address={host}"]
    if host not in (_LOOPBACK, "localhost"):
        options += ["--server.allowedHosts=*", "--logger.hideWelcomeMessage=true"]
        print(
            tr("Serving on {host}, port {port}. Anyone who reaches it can use the app.", host=host, port=port),
            flush=True,
        )
    streamlit_internals.serve(ROOT / "app.py", options)
