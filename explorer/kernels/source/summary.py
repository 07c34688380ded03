"""A traced operator in a few words and numbers."""

from collections.abc import Iterator, Mapping
from itertools import groupby

import numpy as np

from explorer.basics.messages import Message, Series, sentences
from explorer.basics.quantities import element_count
from explorer.core.accesses.buffers import Buffer
from explorer.kernels.source.definition import TracedOperator

_MOST_TENSORS = 12
_MOST_GROUPS = 6
# A record in GM also has a row in the log: its core, step, position, offset and extents.
_LOG_BYTES_PER_RECORD = 72


def kept_bytes(traced: TracedOperator) -> int:
    trace = traced.trace
    texts = [*traced.problem.files.values(), *trace.printed.values()]
    arrays = trace.stream.nbytes + 2 * trace.shapes.nbytes + _LOG_BYTES_PER_RECORD * len(trace.offsets)
    return arrays + 3 * sum(map(len, texts))


def _tensors(traced: TracedOperator) -> Iterator[str]:
    for name, operand in traced.launch.operands.items():
        # A main() gives only the size of an allocation, so such a shape is known only from the log.
        buffer = traced.log.buffers.get(name)
        shape = buffer.shape if operand.shape is None and buffer else operand.shape
        dtype = operand.dtype or (buffer.dtype_name if buffer else None)
        yield " ".join(str(part) for part in (name, None if shape is None else list(shape), dtype) if part)


def _kinds_of_cores(traced: TracedOperator) -> Message | None:
    launch = traced.launch
    if not launch.mix.cube or not launch.block_dim:
        return None
    if not launch.mix.is_mixed:
        return Message("All cores are cube cores.")
    return Message(
        "The cores below {first} are vector cores. Cores {first} to {last} are cube cores.",
        first=launch.vector_cores,
        last=launch.core_count - 1,
    )


def what_was_judged(traced: TracedOperator) -> Message:
    tensors = list(_tensors(traced))
    more = Message("and {count:,} more", count=len(tensors) - _MOST_TENSORS) if tensors[_MOST_TENSORS:] else None
    attributes = [f"{name} = {value}"[:60] for name, value in traced.launch.attributes.items()]
    values = {
        "entry": traced.operator.entry.name,
        "inputs": Series(", ", [*tensors[:_MOST_TENSORS], more, *attributes]),
    }
    if not traced.launch.kernel:
        return Message("No core of {entry} was traced, because the host code rejects {inputs}.", **values)
    return sentences(
        Message("Checked {entry} for {inputs}.", **values),
        _kinds_of_cores(traced),
        Message("Other shapes, and the values that the kernel computes, are not checked."),
    )


def _share(first: int, last: int, count: int) -> Message:
    if first == last:
        return Message("core {core}: {elements}", core=first, elements=element_count(count))
    return Message("cores {first}–{last}: {elements} each", first=first, last=last, elements=element_count(count))


def cores_in_words(traced: TracedOperator, output: Buffer) -> Message:
    """How many elements of an output each core writes."""
    written = np.zeros(len(traced.trace.core_starts) - 1, np.int64)
    for records in traced.log.writes_to(output.name):
        np.add.at(written, records.core, records.boxes.sizes())
    shares: list[Message] = []
    first = 0
    for count, cores in groupby(written.tolist()):
        last = first + len(list(cores)) - 1
        if len(shares) == _MOST_GROUPS:
            rest = written[first:]
            shares.append(
                Message("other cores: {least:,} to {most:,} elements each", least=int(rest.min()), most=int(rest.max()))
            )
            break
        shares.append(_share(first, last, count))
        first = last + 1
    return Message("Written to {name} by {shares}.", name=output.name, shares=Series("; ", shares))


def prints_by_core(printed: Mapping[int, str], host: str = "") -> list[Message]:
    """Each text under its heading. Neighbouring cores that print the same are listed once."""
    parts = [(Message("The host function"), host)]
    for (text, _), group in groupby(enumerate(sorted(printed.items())), lambda one: (one[1][1], one[1][0] - one[0])):
        first, *others = (core for _, (core, _) in group)
        title = (
            Message("Cores {first}–{last}", first=first, last=others[-1])
            if others
            else Message("Core {core}", core=first)
        )
        parts.append((title, text))
    return [Message("── {title} ──\n{text}", title=title, text=_stripped(text)) for title, text in parts if text]


def _stripped(text: str) -> str:
    """Without the line breaks at its end. Our remarks in it stay messages."""
    if not isinstance(text, Series):
        return text.rstrip()
    *start, last = text.parts
    return Series("", [*start, last.rstrip()])
