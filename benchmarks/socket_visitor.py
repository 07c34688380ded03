"""A visitor without a browser: it speaks Streamlit's messages over a websocket."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs, urlencode

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from explorer.core.cases.document import from_link, to_link

_PATIENCE_SECONDS = 120


class SocketVisitor:
    """`elements` holds the kind and content of all that the latest rerun has drawn so far."""

    def __init__(self, socket: ClientConnection, page: str) -> None:
        self.elements: list[tuple[str, Any]] = []
        self._socket, self._page, self._query = socket, page, ""
        self._cache: dict[str, ForwardMsg] = {}

    def open(self, case: dict[str, Any], **view: str) -> None:
        self._query = urlencode({"case": to_link(case), **view})
        self._ask()
        self.wait()

    def type(self, label: str, text: str) -> float:
        """Returns the seconds until the page has answered."""
        start = time.perf_counter()
        self._ask(id=self.widget("text_input", label).id, string_value=text)
        self.wait()
        return time.perf_counter() - start

    def press(self, label: str) -> None:
        """Does not wait for the answer."""
        self._ask(id=self.widget("button", label).id, trigger_value=True)

    def wait(self, for_progress: str | None = None) -> None:
        """Until the rerun ends or, if that comes first, until a progress bar with that text has moved."""
        while True:
            message = ForwardMsg.FromString(self._socket.recv(_PATIENCE_SECONDS, decode=False))
            if message.metadata.cacheable:
                self._cache[message.hash] = message
            message = self._cache[message.ref_hash] if message.ref_hash else message
            match message.WhichOneof("type"):
                case "new_session":
                    self.elements = []
                case "page_info_changed":
                    self._query = message.page_info_changed.query_string
                case "script_finished" if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return
                case "delta" if kind := message.delta.new_element.WhichOneof("type"):
                    self.elements.append((kind, content := getattr(message.delta.new_element, kind)))
                    if kind == "progress" and content.text == for_progress and content.value:
                        return

    def all(self, kind: str) -> list[Any]:
        return [content for found, content in self.elements if found == kind]

    def widget(self, kind: str, label: str) -> Any:
        return next(widget for widget in self.all(kind) if widget.label == label)

    def errors(self) -> list[str]:
        refusals = [alert.body for alert in self.all("alert") if alert.format == alert.ERROR]
        return refusals + [f"exception: {exception.message}" for exception in self.all("exception")]

    def linked_case(self) -> dict[str, Any]:
        """The case in the address bar."""
        return from_link(parse_qs(self._query)["case"][0]).as_dict()

    def _ask(self, **changed_widget: Any) -> None:
        message = BackMsg()
        message.rerun_script.page_name, message.rerun_script.query_string = self._page, self._query
        message.rerun_script.cached_message_hashes.extend(self._cache)
        if changed_widget:
            message.rerun_script.widget_states.widgets.add(**changed_widget)
        self._socket.send(message.SerializeToString())


@contextmanager
def visit(address: str, page: str) -> Iterator[SocketVisitor]:
    url = f"{address.replace('http', 'ws', 1)}/_stcore/stream"
    with connect(url, max_size=None, max_queue=None, compression=None, open_timeout=_PATIENCE_SECONDS) as socket:
        yield SocketVisitor(socket, page)
