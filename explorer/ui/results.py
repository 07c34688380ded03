"""Results that a visitor asked for. Each is kept under all of its inputs, so it goes as soon as one of them changes."""

import hashlib
import threading
import uuid
from typing import Any

import streamlit as st
from cachetools import TTLCache

from explorer.core.cases.document import case_json
from explorer.ui.work import MOST_RUN_BYTES

_LEAST_BYTES = 2**20
# All visitors share one budget, and the result that was unused for longest goes first.
_results: TTLCache[str, tuple[int, str, object]] = TTLCache(MOST_RUN_BYTES, 3600, getsizeof=lambda entry: entry[0])
_lock = threading.Lock()


def _own_key(name: str) -> str:
    return st.session_state.setdefault("visitor", uuid.uuid4().hex) + name


def _digest(inputs: object) -> str:
    return hashlib.sha256(case_json({"inputs": inputs}).encode()).hexdigest()


def keep_result(name: str, inputs: object, result: object, size: int = 0) -> None:
    """`inputs` is all that the result depends on, as JSON data: the case, the digests of files, and every option."""
    with _lock:
        _results[_own_key(name)] = min(max(size, _LEAST_BYTES), MOST_RUN_BYTES), _digest(inputs), result


def result_for(name: str, inputs: object) -> Any:
    """This visitor's result, if it was made from exactly these inputs. Otherwise None."""
    with _lock:
        _results.expire()  # a look-up alone frees nothing
        _, digest, result = _results.get(_own_key(name), (0, "", None))
    return result if digest == _digest(inputs) else None
