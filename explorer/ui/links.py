"""The `case` parameter of the app's own addresses. A case with the user's code stays on the server, under a key."""

import hmac
import secrets
import threading
from collections.abc import Mapping
from typing import Any

from cachetools import TTLCache

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.core.cases.document import Case, case_json, from_link, parse_case, to_link
from explorer.core.cases.presets import presets
from explorer.planning.registry import NAMES, kernel_named

HELD_BYTES = 256 * 2**20
HELD_HOURS = 24
_LEAST_BYTES = 4096
# With a secret in it, a key cannot be worked out from a guess of the code.
_SECRET = secrets.token_bytes(32)
_held: TTLCache[str, str] = TTLCache(HELD_BYTES, HELD_HOURS * 3600, getsizeof=lambda text: len(text) + _LEAST_BYTES)
_lock = threading.Lock()


def case_parameter(case: Mapping[str, Any]) -> str:
    """The whole case, or `kernel.key` if it has code. The key of a preset is its name, so it outlasts the server."""
    kernel = kernel_named(case["kernel"])
    if not kernel.runs_user_code:
        return to_link(case)
    if preset := next((name for name, preset in presets(kernel.name).items() if preset.case == case), None):
        return f"{kernel.name}.{preset}"
    text = case_json(case)
    parameter = f"{kernel.name}.{hmac.digest(_SECRET, text.encode(), 'sha256')[:16].hex()}"
    with _lock:
        _held[parameter] = text
    return parameter


def _is_key(parameter: str) -> bool:
    kernel, dot, _ = parameter.partition(".")
    return bool(dot) and kernel in NAMES


def linked_kernel(parameter: str) -> str:
    return parameter.partition(".")[0] if _is_key(parameter) else from_link(parameter).kernel


def linked_case(parameter: str) -> Case:
    if not _is_key(parameter):
        return from_link(parameter)
    kernel, _, key = parameter.partition(".")
    if preset := presets(kernel).get(key):
        return Case.parse(preset.case, "")
    with _lock:
        text = _held.get(parameter)
    if text is None:
        reason = Message(
            "it contains no source code, and this server does not have the code that it refers to. A server keeps code "
            "for {hours} hours, or until it stops. Drop the files again, or ask for a link with the source",
            hours=HELD_HOURS,
        )
        raise CaseError("link", reason)
    return parse_case(text)


def brings_code(parameter: str) -> bool:
    """Whether the link itself holds code. Such code is compiled only after the visitor agrees."""
    return not _is_key(parameter) and kernel_named(linked_kernel(parameter)).runs_user_code
