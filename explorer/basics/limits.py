"""Stated limits. Input past one is refused before any work is done."""

from collections.abc import Callable
from contextvars import ContextVar

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.quantities import TILE

MAX_BLOCKS = 4_000_000
MAX_CORES = 4096
MAX_ELEMENTS = 2**56
MAX_CASE_BYTES = 4 * 2**20
MAX_LIST_LENGTH = 500_000
MAX_FORMULAS = 200
MAX_FORMULA_LENGTH = 2000
MAX_FORMULA_DEPTH = 100
DEFAULT_RUN_BYTES = 2 * 2**30
DEFAULT_SERVER_RUN_BYTES = 4 * 2**30
RUN_LIMIT_VARIABLE = "TILING_EXPLORER_MAX_RUN_MIB"
ALLOW_SOURCE_VARIABLE = "TILING_EXPLORER_ALLOW_SOURCE"
LARGE_PLAN_ROWS = 200_000
# Called before a large plan allocates anything, so that a shared server can make such plans take turns.
before_a_large_plan: ContextVar[Callable[[], object] | None] = ContextVar("before_a_large_plan", default=None)
# Called often during long work. It may raise, so that a shared server can stop work that nobody waits for.
at_a_checkpoint: ContextVar[Callable[[], object] | None] = ContextVar("at_a_checkpoint", default=None)


def checkpoint() -> None:
    if call := at_a_checkpoint.get():
        call()


def announce_rows(count: int) -> None:
    if count > LARGE_PLAN_ROWS and (wait := before_a_large_plan.get()):
        wait()


def require_block_count(count: int, field: str = "tiling", counted: Callable[[int], Message] = TILE.counted) -> None:
    if count > MAX_BLOCKS:
        reason = Message(
            "this plan would have {blocks}; the limit is {limit:,}. Use larger tiles or a smaller shape",
            blocks=counted(count),
            limit=MAX_BLOCKS,
        )
        raise CaseError(field, reason)
    announce_rows(count)
