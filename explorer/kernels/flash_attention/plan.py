"""The plan of flash_attention. `table` has a row per task, taken at its last tile; `blocks` has a row per tile."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.basics.arith import Array, Column, Mask
from explorer.basics.errors import CaseError, quoted
from explorer.basics.limits import MAX_BLOCKS
from explorer.core.accesses.boxes import FAR, Boxes
from explorer.core.accesses.buffers import Buffer
from explorer.core.accesses.sites import Access, Site
from explorer.core.findings import Finding
from explorer.core.formula.table import Table, needed_formulas
from explorer.core.running.memory import Machine
from explorer.core.running.result import Tensors, Tolerance
from explorer.core.running.tensors import Tensor
from explorer.kernels.flash_attention import rules, running, shared_params, splits, tile_queries, tiler
from explorer.kernels.flash_attention.addressing import page_count
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.extras import add_extras
from explorer.kernels.flash_attention.fields import Problem, Tiling
from explorer.kernels.flash_attention.folding import KeyLoops
from explorer.kernels.flash_attention.loops import add_loops
from explorer.kernels.flash_attention.mask_windows import add_mask
from explorer.kernels.flash_attention.masks import KeepRule
from explorer.kernels.flash_attention.meanings import MEANINGS
from explorer.kernels.flash_attention.operands import add_operands
from explorer.kernels.flash_attention.outputs import add_outputs, finishing_tiles, rows_without_a_task
from explorer.kernels.flash_attention.schedule import assign_tasks
from explorer.kernels.flash_attention.shape import Shape
from explorer.planning.kernel import Kernel
from explorer.planning.plan import Plan

MAX_MASK_ELEMENTS = 2**30
MAX_COUNTED_TILES = 100_000_000


class FlashAttentionPlan(Plan[Problem]):
    kernel = Kernel(
        name="flash_attention",
        title="FlashAttention",
        upstream="util_regbase.h and the arch35 kernels of cannmirror/ops-transformer eb63b142",
        default_chip="950PR_9579",
        problem=Problem,
        tiling=Tiling,
        cores="cubeCores",
        hardware_fields=("cubeCores", "l2Size"),
        work="s1RealSize * (s2EndIdx - s2StartIdx)",
        work_unit="scores",
        block_noun="tile",
        tail="s1RealSize != s1BaseSize",
        columns=MEANINGS,
    )
    loop_bounds = ("s2LoopLimit",)

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.problem)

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
    def loops(self) -> KeyLoops:
        formulas = self.built_in_formulas | self.case.formulas
        return KeyLoops(self.constants, assign_tasks(self.shape, self.tiling), formulas)

    @property
    def merged(self) -> bool:
        return self.blueprint.merged

    def resolve_tiling(self, given: Mapping[str, Any]) -> dict[str, Any]:
        shape = self.shape
        foreign = tiler.INFERENCE_FIELDS if shape.training else tiler.TRAINING_FIELDS
        given = {name: value for name, value in given.items() if name not in foreign}
        tiling = tiler.choose_blocks(shape, given, self.hardware.cubeCores)
        split = splits.split_for_training if shape.training else splits.split_for_inference
        return tiling | split(shape, tiling, given, self.hardware) | {"scaleValue": shape.scale}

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
        return self.loops.indices(np.arange(len(self.loops.counts)), self.loops.counts - 1)

    def declare_sites(self) -> list[Site]:
        return self.blueprint.sites

    # Masks.

    def rule(self, batch: int = 0) -> KeepRule:
        if not isinstance(batch, int | np.integer) or not 0 <= batch < self.shape.batches:
            raise CaseError("batch", f"{quoted(batch)} is not one of the batches 0..{self.shape.batches - 1}")
        return self.shape.rules.take(batch)

    def mask(self, batch: int = 0) -> Mask:
        """The batch's query rows by its keys; True is masked out."""
        rule = self.rule(batch)
        if (size := rule.rows * rule.keys) > MAX_MASK_ELEMENTS:
            raise CaseError("mask", f"would have {size:,} elements; the limit is {MAX_MASK_ELEMENTS:,}")
        return rule.dense()

    # Tiles.

    @property
    def block_count(self) -> int:
        return self.loops.total

    @cached_property
    def blocks(self) -> pd.DataFrame:
        if self.block_count > MAX_BLOCKS:
            reason = f"has {self.block_count:,} rows, and the limit is {MAX_BLOCKS:,}"
            raise CaseError("blocks", f"{reason}; `tiling-explorer blocks` streams any number")
        return self.tiles(self.table.positions).frame()

    def tiles(self, tasks: Column, loop_counts: Column | None = None) -> Table:
        """A row per tile of the given rows of `table`, or only for tile `loop_counts[i]` of each."""
        return self.loops.tiles(tasks, loop_counts)

    def block_tables(self) -> Iterator[Table]:
        return self.loops.batches() if self.block_count else super().block_tables()

    def blocks_at(self, cores: Column, steps: Column) -> tuple[Mask, Table]:
        found, tasks, loop_counts = self.loops.find(cores, steps)
        return found, self.tiles(tasks, loop_counts)

    def row_of(self, core: int, step: int) -> int:
        """The row of the tile's task."""
        tasks = self.loops.find(*(np.array([min(max(int(number), -1), FAR)]) for number in (core, step)))[1]
        return int(tasks[0]) if tasks.size else super().row_of(core, step)

    def block(self, core: int, step: int) -> tuple[Table, list[Access]]:
        task = np.array([self.row_of(core, step)])
        table = self.tiles(task, step - self.loops.first_steps[task])
        return table, self.bind(self.declare_sites(), table)

    @cached_property
    def visited(self) -> tuple[Column, Column]:
        """The first key of each task's first tile, and the key after its last tile."""
        formulas, _ = needed_formulas(self.loops.formulas, ["s2Offset"])
        first_tiles = Table(self.constants, self.loops.indices(self.table.positions, 0 * self.loops.counts), formulas)
        return first_tiles["s2Offset"], self.table["s2Offset"] + self.table["s2RealSize"]

    def tile_at(self, batch: int, head: int, row: int, key: int) -> tuple[int, int] | None:
        """The core and step of the tile that computes one score."""
        table, (key_head, member) = self.table, divmod(head, self.shape.group)
        ours = (table["boIdx"] == batch) & (table["n2oIdx"] == key_head)
        if self.merged:
            by_head = self.problem.layout == "BNSD"
            within = (member * self.shape.queries[batch] + row if by_head else row * self.shape.group + member) - table[
                "mergedRow"
            ]
        else:
            ours, within = ours & (table["goIdx"] == member), row - table["s1Offset"]
        for tiles in self.loops.batches(np.flatnonzero(ours & (within >= 0) & (within < table["s1RealSize"]))):
            for tile in np.flatnonzero((tiles["s2Offset"] <= key) & (key < tiles["s2Offset"] + tiles["s2RealSize"])):
                return tiles.block_at(int(tile))
        return None

    def locate(self, buffer: str, index: int) -> pd.DataFrame:
        return tile_queries.locate(self, buffer, index)

    def copies(self) -> Iterator[Access]:
        """Q stays on chip for all tiles of a task, and the outputs are written once. So `table` answers for those."""
        if self.block_count > MAX_COUNTED_TILES:
            reason = f"are counted for at most {MAX_COUNTED_TILES:,} tiles, and this plan has {self.block_count:,}"
            raise CaseError("figures", reason)
        once = [a for a in self.accesses if a.site.mode != "read" or a.buffer.name.startswith("query")]
        yield from once
        repeated = [access.site for access in self.accesses if not any(access is other for other in once)]
        names = {name for site in repeated for name in site.uses()}
        for tiles in self.loops.batches(formulas=needed_formulas(self.loops.formulas, names)[0]):
            yield from self.bind(repeated, tiles)

    def least_traffic(self) -> int:
        shape = self.shape
        width = shape.depth + shape.rope_depth
        query = int(shape.queries.sum()) * shape.heads * width
        key_and_value = (int(shape.keys.sum()) + shape.shared_keys) * shape.key_heads * (width + shape.value_depth)
        return shape.dtype.bytes_of(query + key_and_value) + sum(out.dtype.bytes_of(out.size) for out in self.outputs)

    def formula_tables(self) -> Iterator[Table]:
        return tile_queries.extreme_tiles(self)

    def differing_rows(self) -> Mask:
        return tile_queries.differing_tasks(self)

    # Checks.

    def block_findings(self) -> list[Finding]:
        return tile_queries.tile_findings(self)

    def prefilled(self, buffer: str) -> Boxes:
        """Rows that the operator gives no tile: those without a task, and those whose task has no keys."""
        loops, sites = self.loops, self.blueprint.moves[buffer]
        idle = {name: column[loops.tile_counts == 0] for name, column in loops.all_tasks.items()}
        formulas, _ = needed_formulas(self.built_in_formulas, {name for site in sites for name in site.uses()})
        table = Table(
            self.constants,
            idle | {"s2LoopCount": idle["core"] * 0 - 1},
            formulas | {"s2LoopLimit": f"Max({formulas['s2LoopLimit']}, -1)"},
        )
        boxes = [access.boxes for access in self.bind(sites, table)]
        return Boxes.join([rows_without_a_task(self.blueprint, self.buffers[buffer]), *boxes])

    def own_findings(self) -> Iterator[Finding]:
        yield from rules.tiling_rules(self.blueprint, self.overrides, self.hardware.cubeCores)
        yield from rules.overridden_fields(self.blueprint, self.overrides.keys())
        yield from shared_params.misfits(self.shape, self.shared_values)
        yield from tile_queries.skipped_scores(self)

    @property
    def shared_values(self) -> dict[str, int | float]:
        """The members of CVSharedParams, before narrowing."""
        return shared_params.member_values(self.shape, self.tiling, self.constants)

    def review(self, finding: Finding) -> Finding:
        return replace(finding, message=finding.message.replace(" blocks", " tiles").replace("No block", "No tile"))

    # The run.

    def seeded_input(self, name: str, tensor: Tensor, rng: np.random.Generator) -> Array:
        return running.seeded_input(self.shape, name, tensor, rng)

    def complete_inputs(self, given: Mapping[str, Any], seed: int, notes: list[str]) -> Tensors:
        if self.shape.dtype.name == "hifloat8":
            raise CaseError("problem.dtype", "hifloat8 can be planned and checked, but numpy cannot compute with it")
        if self.shape.dropout and "keepMask" not in given:
            notes.append("keepMask is seeded random data, not the output of the device's Philox generator.")
        return super().complete_inputs(running.by_buffer(self.shape, given), seed, notes)

    def run_bytes(self) -> int:
        return running.run_bytes(self.shape, self.buffers, self.accesses, self.block_count)

    def execute(self, inputs: Tensors, machine: Machine) -> Tensors:
        stretches = ((tiles, self.bind(self.declare_sites(), tiles)) for tiles in self.loops.batches())
        prefilled = {buffer.name: self.prefilled(buffer.name) for buffer in self.outputs}
        return running.execute(self.blueprint, inputs, machine, prefilled, stretches, self.block_count)

    def compute_reference(self, inputs: Tensors) -> Tensors:
        return running.reference(self.blueprint, inputs, self.outputs)

    def tolerance(self, output: str) -> Tolerance:
        """Two steps of the output's type, and float32's error in sums of about unit size."""
        steps = {"int8": Tolerance(0, 1), "float16": Tolerance(2**-9, 5e-4), "bfloat16": Tolerance(2**-6, 5e-4)}
        return steps.get(self.buffers[output].dtype_name, Tolerance(5e-4, 5e-4))
