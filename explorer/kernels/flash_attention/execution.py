"""Tiled online softmax. Every operand, mask window and result moves through the plan's sites."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from explorer.basics.arith import Array, Column, Mask
from explorer.core.accesses.records import Records
from explorer.core.formula.table import Table
from explorer.core.running.machine import Machine
from explorer.core.running.memory import Memory, resized
from explorer.core.running.result import Tensors
from explorer.kernels.flash_attention.blueprint import Blueprint
from explorer.kernels.flash_attention.extras import scale_rows
from explorer.kernels.flash_attention.list_sites import box_of_row
from explorer.kernels.flash_attention.mask_windows import PREFIX
from explorer.kernels.flash_attention.outputs import REPEATS
from explorer.kernels.flash_attention.stored_mask import ZERO_EMPTY_ROWS

FLOAT_MAX = np.finfo(np.float32).max
EMPTY_ROW: dict[str, float | np.floating] = {
    "attentionOut": 0,
    "softmaxMax": -FLOAT_MAX,
    "softmaxSum": FLOAT_MAX,
    "softmaxLse": np.inf,
}
_SCALARS = "boIdx s1Offset s2Offset s1RealSize s2RealSize s2LoopCount s2LoopLimit mergedRow"


@dataclass
class Running:
    """A task's state between tiles, a row per query row. `output` is not yet divided by `total`."""

    maximum: Array
    total: Array
    output: Array


class Executor:
    """The tile loop of a run. `kept` counts the unmasked scores that the tiles met."""

    def __init__(self, blueprint: Blueprint, inputs: Tensors, machine: Machine) -> None:
        self.blueprint, self.shape, self.machine = blueprint, blueprint.shape, machine
        self.kept = 0
        for name, tensor in inputs.items():
            buffer = machine.buffers[name]
            if buffer.dtype.is_float:
                buffer, tensor = replace(buffer, dtype_name="float32"), tensor.astype(np.float32, copy=False)
            machine.memories[name] = Memory(buffer, tensor)
        self.moves: dict[str, list[Records]] = {}
        self.row, self.at = 0, dict[str, int]()
        self.running = Running(*[np.zeros(0)] * 3)

    def run(self, tiles: Table, chunks: list[Records], rows: Iterable[int]) -> None:
        self.machine.follow(chunks)
        self.moves = {
            move: [self.machine.of_site(site.buffer, site.mode, site.label) for site in sites]
            for move, sites in self.blueprint.moves.items()
        }
        columns = {name: tiles[name].tolist() for name in _SCALARS.split() if name in tiles.values}
        for self.row in rows:
            self.at = {name: column[self.row] for name, column in columns.items()}
            self._tile()

    def _pieces(self, move: str) -> list[Records]:
        return [records for records in self.moves.get(move, ()) if records.boxes.live[self.row]]

    def _piece(self, records: Records) -> Array:
        return self.machine.memory(records.buffer.name).read(records.boxes[self.row])

    def _fetch(self, move: str, rows: int, columns: int) -> Array:
        boxes = ((records.buffer.name, box_of_row(records, self.row)) for records in self.moves.get(move, ()))
        pieces = [self.machine.memory(buffer).read(box) for buffer, box in boxes if box]
        if len(pieces) == 1 and pieces[0].shape == (rows, columns):
            return pieces[0]
        flat = np.concatenate([np.zeros(0, np.float32), *(piece.ravel() for piece in pieces)])
        return resized(flat, (rows, columns), self.machine.buffers["scores"].dtype)

    def _store(self, move: str, values: Array) -> None:
        flat = values.ravel()
        for records in self._pieces(move):
            box, buffer = records.boxes[self.row], records.buffer
            piece = resized(flat.astype(buffer.dtype.numpy), box.extents, buffer.dtype)
            self.machine.memory(buffer.name).write(box, piece)
            flat = flat[piece.size :]

    def _query_rows(self) -> Column:
        """The row in its batch of each row of the tile."""
        rows = np.arange(max(self.at["s1RealSize"], 0))
        if not self.blueprint.merged:
            return self.at["s1Offset"] + rows
        rows += self.at["mergedRow"]
        return (
            rows % self.shape.queries[self.at["boIdx"]] if self.blueprint.layout == "BNSD" else rows // self.shape.group
        )

    def _descale(self, name: str, first: int, count: int) -> Array:
        if name == "dScaleQ" and self.blueprint.merged:
            return self._fetch(name, count, 1)
        share = scale_rows(self.shape)[name]
        factor = (first % share + np.arange(count)) // share
        return self._fetch(name, int(factor.max(initial=0)) + 1, 1)[factor]

    def _tile(self) -> None:
        shape, at = self.shape, self.at
        rows, keys = max(at["s1RealSize"], 0), max(at["s2RealSize"], 0)
        if at["s2LoopCount"] == 0 or len(self.running.total) != rows:
            lowest = np.full((rows, 1), -FLOAT_MAX)
            self.running = Running(lowest, np.zeros_like(lowest), np.zeros((rows, shape.value_depth), np.float32))
        scores, value = self._scores(rows, keys), self._fetch("value", keys, shape.value_depth)
        if shape.descaled:
            value = value * self._descale("dScaleV", at["s2Offset"] + shape.key_padding[at["boIdx"]], keys)

        running = self.running
        maximum = np.maximum(running.maximum, scores.max(axis=1, keepdims=True, initial=-FLOAT_MAX))
        rescale = np.exp(running.maximum - maximum)
        weights = np.exp(np.subtract(scores, maximum, out=scores), out=scores)
        running.maximum, running.total = maximum, running.total * rescale + weights.sum(axis=1, keepdims=True)
        if shape.dropout:
            weights *= self._fetch("keepMask", rows, keys) / np.float32(shape.problem.keepProb)
        running.output *= rescale
        running.output += weights @ value
        if at["s2LoopCount"] == at["s2LoopLimit"]:
            self._end_task(rows)

    def _scores(self, rows: int, keys: int) -> Array:
        shape, problem, at = self.shape, self.shape.problem, self.at
        scores = self._fetch("query", rows, shape.depth) @ self._fetch("key", keys, shape.depth).T
        if shape.rope_depth:
            scores += (
                self._fetch("queryRope", rows, shape.rope_depth) @ self._fetch("keyRope", keys, shape.rope_depth).T
            )
        if shape.descaled:
            scores *= self._descale("dScaleQ", at["s1Offset"] + shape.query_padding[at["boIdx"]], rows)
            scores *= self._descale("dScaleK", at["s2Offset"] + shape.key_padding[at["boIdx"]], keys).T
        if problem.pseType == 1:
            scores += self._fetch("pse", rows, keys)
        scores *= np.float32(shape.scale)
        if problem.pseType == 0:
            scores += self._fetch("pse", rows, keys)
        elif problem.pseType in (2, 3):
            shift = at["s2Offset"] + problem.kvStartIdx - problem.qStartIdx
            distance = np.abs(np.arange(keys) + shift - self._query_rows()[:, None])
            scores -= self._fetch("pse", rows, 1) * (distance if problem.pseType == 2 else np.sqrt(distance))
        self.kept += scores.size
        if (masked := self._masked(rows, keys)) is not None:
            self.kept -= int(np.count_nonzero(masked))
            np.copyto(scores, -FLOAT_MAX, where=masked)
        return scores

    def _masked(self, rows: int, keys: int) -> Mask | None:
        pieces = []
        for number, records in enumerate(self.moves.get("attenMask", ())):
            if records.boxes.live[self.row]:
                masked = self._piece(records).view(np.uint8) != 0
                second = self.moves.get("attenMaskPre", [])[number : number + 1]
                if self.blueprint.tiling.optionalDn:
                    masked = ~masked
                elif second and second[0].boxes.live[self.row]:
                    other = self._piece(second[0]).view(np.uint8) != 0
                    masked = masked & other if self.blueprint.tiling.compressMode % 16 == PREFIX else masked | ~other
                pieces.append(masked.ravel())
        if not pieces:
            return None
        return resized(np.concatenate(pieces), (rows, keys), self.machine.buffers["attenMask"].dtype)

    def _end_task(self, rows: int) -> None:
        if self.blueprint.splits_keys:
            self._store("accumOut", self.running.output / self.running.total)
            self._store("accumMax", self.running.maximum.repeat(REPEATS))
            self._store("accumSum", self.running.total.repeat(REPEATS))
            if not self._pieces("accumOutParts"):
                return
            self.running = self._combined()
        self._finish(rows)

    def _combined(self) -> Running:
        output, maxima, totals = (self._piece(self.moves[f"accum{name}Parts"][0]) for name in ("Out", "Max", "Sum"))
        maximum = maxima[..., :1].max(axis=0)
        shares = totals[..., :1] * np.exp(maxima[..., :1] - maximum)
        return Running(maximum, shares.sum(axis=0), (shares * output).sum(axis=0))

    def _finish(self, rows: int) -> None:
        shape, maximum, total, output = self.shape, self.running.maximum, self.running.total, self.running.output
        empty = maximum == -FLOAT_MAX
        if self.blueprint.tiling.implMode % 16 != ZERO_EMPTY_ROWS:
            first, stop = shape.rules.take(self.at["boIdx"]).interval(self._query_rows()[:, None])
            empty &= (first == stop) & (not shape.training)
        if shape.problem.hasSink:
            sink = self._fetch("sink", rows, 1)
            rescale = np.exp(maximum - np.maximum(maximum, sink))
            maximum = np.maximum(maximum, sink)
            total, output = total * rescale + np.exp(sink - maximum), output * rescale
        output = output / total
        if shape.post_quant:
            channels = shape.value_depth if shape.problem.postQuant == "perChannel" else 1
            output = output * self._fetch("quantScale2", rows, channels) + self._fetch("quantOffset2", rows, channels)
            output = np.clip(np.rint(output), -128, 127)
        results = {"attentionOut": output, "softmaxLse": maximum + np.log(total)}
        results |= {"softmaxMax": maximum.repeat(REPEATS, axis=1), "softmaxSum": total.repeat(REPEATS, axis=1)}
        for name in results.keys() & self.moves.keys():
            self._store(name, np.where(empty, EMPTY_ROW[name], results[name]))
