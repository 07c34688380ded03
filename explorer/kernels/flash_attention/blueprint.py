"""Collects the formulas, buffers and sites of one case, feature by feature."""

from typing import NamedTuple

from explorer.basics.arith import Column
from explorer.basics.messages import Message, Series
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.records import Mode
from explorer.core.accesses.sites import FormulaSite
from explorer.kernels.flash_attention.addressing import Side
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.tiler import is_merged
from explorer.kernels.flash_attention.tiling import AttentionTiling

LAST_TILE = "s2LoopCount == s2LoopLimit"


class Pitches(NamedTuple):
    """Formulas for the distance to the next head and to the next row, in elements."""

    head: str
    row: str


class Blueprint:
    """The formulas, buffers and sites of one case.

    `moves` lists, for each thing that a tile fetches or stores, the sites whose rows make it up, in order.
    """

    def __init__(self, shape: Shape, tiling: AttentionTiling) -> None:
        self.shape, self.tiling = shape, tiling
        self.layout = shape.problem.layout
        self.merged, self.splits_keys = is_merged(shape, tiling), tiling.splits_keys
        self.formulas: dict[str, str] = {}
        self.constants: dict[str, int | list[int]] = {}
        self.buffers: list[Buffer] = []
        self.moves: dict[str, list[FormulaSite]] = {}
        self.query_length = "actualS1Size" if shape.training else "queryLength"

    @property
    def sites(self) -> list[FormulaSite]:
        return [site for sites in self.moves.values() for site in sites]

    def define(self, **formulas: str) -> None:
        self.formulas |= formulas

    def per_batch(self, name: str, values: Column) -> str:
        self.constants[name] = values.tolist()
        return f"{name}[boIdx]"

    def padded_row(self, row: str) -> str:
        return row + " + queryLeftPaddingSize" * (self.shape.problem.queryPaddingSize is not None)

    def padded_key(self, key: str) -> str:
        return key + " + kvLeftPaddingSize" * (self.shape.problem.kvPaddingSize is not None)

    def query_side(self, row: str = "s1Offset", head: str = "headIdx") -> Side:
        return Side("n1Size", "s1Size", head, self.padded_row(row), "s1SizeAcc")

    def row_sites(
        self,
        buffer: str,
        mode: Mode,
        offset: str,
        columns: str,
        pitches: Pitches,
        *,
        rows: tuple[str, str] = ("mergedRow", "s1RealSize"),
        when: str = "1",
        label: str = "",
        restart: tuple[str, str] | None = None,
    ) -> list[FormulaSite]:
        """Sites for `rows` (first, count) of a task, from `offset` on.

        Merged rows run through one axis and then step along the other, so they are up to three boxes: the rest of the
        first run, whole runs, and the start of the last. `restart` gives the later runs their own offset and `when`.
        """
        first, count = rows
        if not self.merged or self.shape.s1 == 1:
            pitch = pitches.head if self.merged else pitches.row
            return [FormulaSite(buffer, mode, offset, (count, columns), (pitch, 1), when, label=label)]
        by_head = self.layout == "BNSD"
        run, (outer, inner) = ("queryLength", pitches) if by_head else ("gSize", pitches[::-1])
        place = f"({first}) % {run}"
        opening = f"Min({count}, ({run} - {place}) % {run})"
        whole_runs, closing = (f"({count} - {opening}) {operator} {run}" for operator in "/%")
        later, later_when = restart or (f"{offset} + ({place} ? {outer} - {place} * ({inner}) : 0)", when)
        boxes = (
            (Message("first rows"), offset, (opening,), (inner,), when),
            ("", later, (whole_runs, run), (outer, inner), later_when),
            (Message("last rows"), f"{later} + {whole_runs} * ({outer})", (closing,), (inner,), later_when),
        )
        return [
            FormulaSite(buffer, mode, start, (*extents, columns), (*strides, 1), happens, label=_joined(label, part))
            for part, start, extents, strides, happens in boxes
        ]


def _joined(*labels: str) -> str:
    return Series(", ", filter(None, labels))
