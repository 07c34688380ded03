"""A device's output against its golden, traced to the blocks of a plan."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explorer.analysis.tensors.blame import COLUMNS, blame, extent_sentence
from explorer.analysis.tensors.error_patterns import count_special, error_patterns, spread_sample
from explorer.analysis.tensors.options import Options, open_pair, target_of
from explorer.analysis.tensors.pair import Pair
from explorer.analysis.tensors.readings import explanations
from explorer.basics.arith import Mask
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message
from explorer.basics.quantities import element_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.cases.document import CaseSource
from explorer.planning.plan import Plan
from explorer.planning.registry import plan as plan_case
from explorer.readers.tensors.files import TensorSource


@dataclass(frozen=True, eq=False)
class Comparison:
    """Public: `ok`, `compared`, `wrong`, `first`, `mismatches`, `blocks`, `lines`, `explanations`, `notes` and
    `summary`.
    """

    compared: int
    wrong: int
    first: int | None
    explanations: list[Message]
    notes: list[Message]
    mismatches: Mask = field(repr=False)
    blocks: pd.DataFrame = field(repr=False)
    observations: list[Message] = field(repr=False)
    absent: Mask | None = field(repr=False)
    buffer: Buffer = field(repr=False)
    pair: Pair = field(repr=False)
    lines: list[dict[str, Any]] = field(repr=False)

    @property
    def ok(self) -> bool:
        return not self.wrong

    def summary(self) -> list[Message]:
        name, rule, compared = self.buffer.name, self.pair.rule, element_count(self.compared)
        if self.first is None and self.compared < self.buffer.size:
            partly = Message(
                "Only {compared:,} of {elements} were compared. In those, {name} matches the golden {rule}.",
                compared=self.compared,
                elements=element_count(self.buffer.size),
                name=name,
                rule=rule,
            )
            return [partly]
        if self.first is None:
            return [Message("{name} matches the golden {rule} ({compared}).", name=name, rule=rule, compared=compared)]
        verdict = Message(
            "{name} differs in {wrong:,} of {compared} ({percent:.3g}%), compared {rule}.",
            name=name,
            wrong=self.wrong,
            compared=compared,
            percent=100 * self.wrong / self.compared,
            rule=rule,
        )
        first = Message("The first mismatch is {element}.", element=self.describe(self.first))
        return [verdict, first, *self.explanations, *self.observations]

    def describe(self, index: int) -> Message:
        """'y[0, 16, 0] (element 1024): 0 where the golden has 161'"""
        output, golden = self.pair.output.text_at(index), self.pair.golden.text_at(index)
        reading, place = self.pair.output.reading, self.buffer.element(index)
        if not reading.is_row_major:
            offset = int(reading.offset(*np.divmod([index], self.buffer.columns))[0])
            return Message(
                "{place}, at offset {offset} of the dump: {output} where the golden has {golden}",
                place=place,
                offset=offset,
                output=output,
                golden=golden,
            )
        return Message("{place}: {output} where the golden has {golden}", place=place, output=output, golden=golden)


def compare_tensors(
    case: CaseSource | Plan[Any], output: TensorSource, golden: TensorSource, **options: object
) -> Comparison:
    """Compare two tensors of a case, each an array, bytes, or the path of a .npy, raw or DumpTensor file.

    Options: buffer, rtol, atol, dtype, golden_dtype, layout, golden_layout, pitch, start, dump, golden_dump.
    """
    plan = case if isinstance(case, Plan) else plan_case(case)
    chosen = Options.parse({name: value for name, value in options.items() if value is not None}, "")
    buffer = target_of(plan, chosen.buffer)
    notes: list[Message] = []
    pair = open_pair(plan, buffer, output, golden, chosen, notes)

    mask = np.zeros(pair.shape, bool)
    absent = np.zeros(pair.shape, bool) if pair.output.is_partial or pair.golden.is_partial else None
    compared, special = 0, Counter[str]()
    for patch, actual, differs, known in pair.scan():
        compared += int(np.count_nonzero(known))
        if absent is not None:
            absent[patch] = ~known
        if differs.any():
            mask[patch] = differs
            special.update(count_special(actual[differs]))
    if not compared:
        raise CaseError(
            "output", Message("has no value for any element of {name} that the golden has", name=buffer.name)
        )
    if compared < buffer.size:
        lacking = element_count(buffer.size - compared)
        notes.append(
            Message("Not compared, because they are missing from one of the files: {elements}.", elements=lacking)
        )

    wrong, mismatches = int(np.count_nonzero(mask)), mask.reshape(buffer.shape)
    blocks, readings, observations = pd.DataFrame(columns=COLUMNS), [], []
    lines = []
    if wrong:
        sample = spread_sample(mask, wrong)
        readings = explanations(pair, sample, wrong, compared)
        observations = [extent_sentence(mismatches)]
        if not plan.kernel.bare_matrix:
            blocks, counts, sentences = blame(plan.log, buffer, mask)
            lines = [
                {"file": cause.file, "line": cause.line, "call": cause.call, "wrong": count}
                for cause, count in counts.most_common()
            ]
            observations += sentences
        if not readings:  # misread values only look like zeros or like stale memory
            observations += error_patterns(pair, mask, wrong, special, sample)
            observations.append(
                Message(
                    "Reading the output with another layout, C0, pitch or 16-bit float type does not make it match."
                )
            )
    first = int(mask.argmax()) if wrong else None
    return Comparison(
        compared, wrong, first, readings, notes, mismatches, blocks, observations, absent, buffer, pair, lines
    )
