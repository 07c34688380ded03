"""The definition of flash_attention: its tiling, its access log and its own rules."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from explorer.basics.arith import Column
from explorer.basics.errors import CaseError, quoted
from explorer.basics.messages import Message
from explorer.basics.quantities import TILE
from explorer.core.accesses.blocks import FoldedBlocks
from explorer.core.accesses.boxes import Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.pipeline import DoubleBuffering
from explorer.core.accesses.records import Records
from explorer.core.accesses.sites import FormulaSite, records_of
from explorer.core.findings import Finding
from explorer.core.formula.table import Table, needed_formulas
from explorer.kernels.flash_attention import rules, shared_params, splits, tiler
from explorer.kernels.flash_attention.addressing import page_count
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.extras import add_extras
from explorer.kernels.flash_attention.fields import Problem
from explorer.kernels.flash_attention.folding import AttentionLog, Tasks, inner_edges, key_loop
from explorer.kernels.flash_attention.heads import implied_fields, with_heads
from explorer.kernels.flash_attention.host_checks import host_findings
from explorer.kernels.flash_attention.loops import add_loops
from explorer.kernels.flash_attention.mask_rules import mask_rules
from explorer.kernels.flash_attention.mask_windows import add_mask
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.kernels.flash_attention.operands import add_operands
from explorer.kernels.flash_attention.outputs import add_outputs, finishing_tiles, rows_without_a_task
from explorer.kernels.flash_attention.schedule import assign_tasks
from explorer.kernels.flash_attention.shape import Shape
from explorer.kernels.flash_attention.shortcuts import shared_findings
from explorer.kernels.flash_attention.skipped_scores import skipped_scores
from explorer.kernels.flash_attention.stored_mask import ALL, stored_mask
from explorer.kernels.flash_attention.tiling import AttentionTiling
from explorer.planning.definition import FormulaDefinition, ParsedCase


class FlashAttention(FormulaDefinition[Problem, AttentionTiling]):
    """Attention for one case. `table` has a row per task, taken at its last tile; the blocks are the tiles."""

    log: AttentionLog
    core_kind = "cubeCores"
    tail = "s1RealSize != s1BaseSize"
    work = "s1RealSize * (s2EndIdx - s2StartIdx)"

    def __init__(self, case: ParsedCase[Problem], why_unpaged: Message | None = None) -> None:
        self.shape = Shape(case.problem, why_unpaged)
        super().__init__(replace(case, problem=with_heads(case.problem)))

    @cached_property
    def blueprint(self) -> Blueprint:
        blueprint = Blueprint(self.shape, self.tiling)
        add_loops(blueprint)
        add_operands(blueprint)
        add_mask(blueprint)
        finishing = finishing_tiles(blueprint)
        add_outputs(blueprint, finishing)
        add_extras(blueprint, finishing)
        return blueprint

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.formulas, assign_tasks(self.shape, self.tiling))

    @property
    def merged(self) -> bool:
        return self.blueprint.merged

    def resolve_tiling(self, given: Mapping[str, Any]) -> AttentionTiling:
        shape = self.shape
        foreign = tiler.INFERENCE_FIELDS if shape.training else tiler.TRAINING_FIELDS
        given = {name: value for name, value in given.items() if name not in foreign}
        blocks = tiler.choose_blocks(shape, given, self.hardware.cubeCores)
        split = splits.split_for_training if shape.training else splits.split_for_inference
        return split(shape, blocks, given, self.hardware)

    def tiling_fields(self) -> dict[str, Any]:
        """The order is public, and depends on the path and on the mask."""
        fields = super().tiling_fields()
        if not self.shape.training:
            return _moved_before(fields, "coreNum", ["splitCoreMode"])
        if self.shape.packed or stored_mask(self.shape).sparseType != ALL:
            return _moved_before(fields, "sparseType", ["s1SparseValidSize", "s2SparseValidSize"])
        return fields

    def variable_sections(self) -> dict[tuple[str, ...], Mapping[str, Any]]:
        return {("problem",): self.problem.model_dump(exclude=implied_fields(self.shape.problem))}

    def declare_buffers(self) -> list[Buffer]:
        return self.blueprint.buffers

    def declare_formulas(self) -> dict[str, str]:
        return self.blueprint.formulas

    def declare_constants(self) -> dict[str, Any]:
        shape = self.shape
        sizes = {"bSize": shape.batches, "s1Size": shape.s1, "s2Size": shape.s2, "n1Size": shape.heads}
        sizes |= {"dSizeV": shape.value_depth, "preTokens": shape.pre_tokens, "nextTokens": shape.next_tokens}
        if shape.packed:
            sizes |= {"t1Size": int(shape.queries.sum()), "t2Size": int(shape.keys.sum())}
        if shape.paged:
            sizes["paBlockNumSum"] = page_count(shape)
        return sizes | self.blueprint.constants

    def schedule(self) -> dict[str, Column]:
        return self.tasks.indices(slice(None), self.tasks.counts - 1)

    def build_log(self) -> AttentionLog:
        table = self.formulas.table(self.schedule())
        self.formulas.require_known_names(table)
        self.loop = key_loop(self.formulas, self.tasks, table, self.shape, self.tiling)
        blocks = FoldedBlocks(table, self.formulas, self.core_kind, TILE, self.tail, self.work, loop=self.loop)
        records = records_of(self.declare_sites(), self.buffers, table)

        def records_for(tiles: Table) -> list[Records]:
            return records if tiles is table else records_of(self.declare_sites(), self.buffers, tiles)

        outputs = (name for name, buffer in self.buffers.items() if buffer.role == "output")
        return AttentionLog(
            buffers=self.buffers,
            blocks=blocks,
            records=records,
            records_for=records_for,
            prefilled={name: self._prefilled(name) for name in outputs},
            least_bytes=self.least_bytes(),
            irregular=frozenset({"attenMask"}),
            sites=self.declare_sites(),
            inner_edges=partial(inner_edges, self.tasks, table, self.shape, self.tiling),
        )

    def declare_sites(self) -> list[FormulaSite]:
        return self.blueprint.sites

    def rule(self, batch: int = 0) -> KeepRule:
        if not isinstance(batch, int | np.integer) or not 0 <= batch < self.shape.batches:
            reason = Message(
                "{batch} is not a batch number in the range 0..{last}", batch=quoted(batch), last=self.shape.batches - 1
            )
            raise CaseError("batch", reason)
        return self.shape.rules.take(batch)

    @cached_property
    def visited(self) -> tuple[Column, Column]:
        """The first key of each task's first tile, and the key after its last tile."""
        first_tiles = self.formulas.table(self.tasks.indices(slice(None), 0 * self.loop.counts), ["s2Offset"])
        return first_tiles["s2Offset"], self.table["s2Offset"] + self.table["s2RealSize"]

    def tile_at(self, batch: int, head: int, row: int, key: int) -> tuple[int, int] | None:
        """The core and step of the tile that computes one score."""
        table, (key_head, member) = self.table, divmod(head, self.shape.group)
        ours = (table["boIdx"] == batch) & (table["n2oIdx"] == key_head)
        if self.merged:
            by_head = self.problem.layout == "BNSD"
            merged_row = member * self.shape.queries[batch] + row if by_head else row * self.shape.group + member
            within = merged_row - table["mergedRow"]
        else:
            ours, within = ours & (table["goIdx"] == member), row - table["s1Offset"]
        for tiles in self.loop.stretches(np.flatnonzero(ours & (within >= 0) & (within < table["s1RealSize"]))):
            holds_key = (tiles["s2Offset"] <= key) & (key < tiles["s2Offset"] + tiles["s2RealSize"])
            if holds_key.any():
                return tiles.block_at(int(holds_key.argmax()))
        return None

    def least_bytes(self) -> int:
        shape = self.shape
        width = shape.depth + shape.rope_depth
        query = int(shape.queries.sum()) * shape.heads * width
        key_and_value = (int(shape.keys.sum()) + shape.shared_keys) * shape.key_heads * (width + shape.value_depth)
        outputs = sum(buffer.dtype.bytes_of(buffer.size) for buffer in self.buffers.values() if buffer.role == "output")
        return shape.dtype.bytes_of(query + key_and_value) + outputs

    def _prefilled(self, buffer: str) -> Boxes:
        """Rows that the operator gives no tile: those without a task, and those whose task has no keys."""
        tasks, sites = self.tasks, self.blueprint.moves[buffer]
        without_a_task = rows_without_a_task(self.blueprint, self.buffers[buffer])
        if not tasks.idle_count:
            return without_a_task
        idle = {name: column[tasks.tile_counts == 0] for name, column in tasks.all_tasks.items()}
        formulas, _ = needed_formulas(self.formulas.built_in, {name for site in sites for name in site.uses()})
        table = Table(
            self.constants,
            idle | {"s2LoopCount": idle["core"] * 0 - 1},
            formulas | {"s2LoopLimit": f"Max({formulas['s2LoopLimit']}, -1)"},
        )
        boxes = [site.boxes(table) for site in sites]
        return Boxes.join([without_a_task, *boxes])

    def double_buffering(self) -> DoubleBuffering:
        """Only some of the cube's buffers are modelled, so its stages are not judged."""
        return DoubleBuffering(ub=super().double_buffering().ub)

    def log_findings(self) -> Iterator[Finding]:
        return shared_findings(self.log, self.hardware)

    def own_findings(self) -> Iterator[Finding]:
        yield from host_findings(self.problem, self.shape, self.hardware)
        yield from rules.tiling_rules(self.blueprint, self.overrides, self.hardware.cubeCores)
        yield from rules.overridden_strides(self.blueprint)
        yield from mask_rules(self.blueprint, self.table)
        yield from shared_params.misfits(self.shape, self.shared_values)
        yield from skipped_scores(self.blueprint, self.tasks, self.loop, self.table, self.visited)

    @property
    def shared_values(self) -> dict[str, int | float]:
        """The members of CVSharedParams, before narrowing."""
        return shared_params.member_values(self.shape, self.tiling, self.constants)


def define_attention(case: ParsedCase[Problem]) -> FlashAttention:
    """A blockSize with no blockTable asks for generated pages. If those cannot be planned, the keys stay whole."""
    try:
        return FlashAttention(case)
    except CaseError as refusal:
        if case.problem.blockSize and case.problem.blockTable is None:
            reason = Message(
                "there is no blockTable, and pages cannot be generated ({cause}), so the keys are not paged",
                cause=refusal.message,
            )
            with contextlib.suppress(CaseError):
                return FlashAttention(case, reason)
        raise


def _moved_before(fields: dict[str, Any], anchor: str, moved: list[str]) -> dict[str, Any]:
    names = [name for name in fields if name not in moved]
    place = names.index(anchor)
    return {name: fields[name] for name in (*names[:place], *moved, *names[place:])}
