"""Without a command: serve the app."""

import os
from typing import Annotated

import typer

from explorer.basics.command_line import described
from explorer.basics.languages import speaking
from explorer.basics.limits import ALLOW_SOURCE_VARIABLE, DEFAULT_SERVER_RUN_BYTES, RUN_LIMIT_VARIABLE
from explorer.basics.messages import Message, tr
from explorer.basics.paths import ROOT
from explorer.cli.common import app
from explorer.cli.language import Language

_LOOPBACK = "127.0.0.1"


@app.callback(invoke_without_command=True)
@described(Message("View, run and debug the tiling of Ascend NPU kernels. Without a command, start the web app."))
def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(metavar="N", min=1, max=65535, help=Message("The port to listen on."))] = 8501,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help=Message("The address to listen on. Anyone who can connect to it can use the app.")
        ),
    ] = _LOOPBACK,
    max_run_memory: Annotated[
        int,
        typer.Option(
            min=1, metavar="MIB", envvar=RUN_LIMIT_VARIABLE, help=Message("The memory limit for a visitor's run.")
        ),
    ] = DEFAULT_SERVER_RUN_BYTES >> 20,
    allow_source: Annotated[
        bool,
        typer.Option(
            "--allow-source",
            envvar=ALLOW_SOURCE_VARIABLE,
            help=Message("With --host, allow visitors to compile and trace source code."),
        ),
    ] = False,
    lang: Language = "en",
) -> None:
    if context.invoked_subcommand:
        return
    from explorer.ui import streamlit_internals

    os.environ[RUN_LIMIT_VARIABLE] = str(max_run_memory)
    os.environ[ALLOW_SOURCE_VARIABLE] = str(int(allow_source))
    # Streamlit's own welcome has no translation.
    options = [f"--server.port={port}", f"--server.address={host}", "--logger.hideWelcomeMessage=true"]
    if host in (_LOOPBACK, "localhost"):
        welcome = tr("Starting the app at {url} (press Ctrl+C to stop it).", url=f"http://{host}:{port}")
    else:
        options.append("--server.allowedHosts=*")
        welcome = tr(
            "Serving on {host}, port {port}. Anyone who can connect to it can use the app.", host=host, port=port
        )
    print(welcome, flush=True)
    # Each visitor has a language of their own.
    with speaking("en"):
        streamlit_internals.serve(ROOT / "app.py", options)
