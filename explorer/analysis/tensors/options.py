"""A case and the user's options, turned into a pair of files that can be compared."""

from dataclasses import replace
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, BeforeValidator

from explorer.analysis.tensors.joining import join_dumps
from explorer.analysis.tensors.misreadings import Reading, size_hint
from explorer.analysis.tensors.pair import Pair, Stored
from explorer.analysis.tensors.readings import explanations
from explorer.basics.errors import CaseError, InvalidValueError, unknown
from explorer.basics.fields import Section, form_field, int_range
from explorer.basics.messages import Message, sentences
from explorer.basics.parsing import parse_real
from explorer.basics.quantities import byte_count, element_count
from explorer.core.accesses.buffers import Buffer
from explorer.core.running.result import Tolerance
from explorer.hardware.dtypes import DTYPES, DTypeName
from explorer.hardware.layouts import FormatName, Layout, elements_per_block
from explorer.planning.plan import Plan
from explorer.readers.tensors.files import ROLES, Request, TensorSource, read_values

MAX_ELEMENTS = 2**30


def _not_negative(number: float) -> float:
    if number < 0:
        raise InvalidValueError(Message("{number:g} is negative", number=number))
    return number


Limit = Annotated[float, BeforeValidator(parse_real), AfterValidator(_not_negative)]
Positive = Annotated[int, int_range(1, MAX_ELEMENTS)]


class Options(Section):
    buffer: str | None = form_field(Message("The kernel output that the files contain. Default: the first."), None)
    rtol: Limit | None = form_field(
        Message("Allowed error as a fraction of |golden|. Default: the kernel's own tolerance."), None
    )
    atol: Limit | None = form_field(
        Message("Allowed absolute error, added to the relative error. Default: the kernel's own tolerance."), None
    )
    dtype: DTypeName | None = form_field(
        Message("Element type of the output file, if the file does not state one. Default: the case's type."), None
    )
    golden_dtype: DTypeName | None = form_field(
        Message("Element type of the golden file, if the file does not state one. Default: the case's type."), None
    )
    layout: FormatName | None = form_field(
        Message("Layout of the output file. Default: ND, or the layout of a Layouts case."), None
    )
    golden_layout: FormatName | None = form_field(Message("Layout of the golden file. Default: ND."), None)
    pitch: Positive | None = form_field(
        Message(
            "Set this if the output's buffer is not the size of the padded matrix. Give its number of rows (R) for "
            "Nz, Nn, L0C and DN, or its number of columns for ND, Zz and Zn."
        ),
        None,
    )
    start: Annotated[int, int_range(0, 2**40)] | None = form_field(
        Message(
            "Set this if the output file contains only a part of the tensor. Give the offset of its first value, in "
            "elements."
        ),
        None,
    )
    dump: Positive | None = form_field(
        Message("The number of the dump to use in the output's log, counted from 1."), None
    )
    golden_dump: Positive | None = form_field(
        Message("The number of the dump to use in the golden's log, counted from 1."), None
    )


def target_of(plan: Plan[Any], name: str | None) -> Buffer:
    """The tensor that both files describe."""
    outputs = [plan.log.buffers[plan.kernel.bare_matrix]] if plan.kernel.bare_matrix else plan.log.outputs
    known = {buffer.name: buffer for buffer in outputs}
    if not known:
        raise CaseError(
            "case",
            Message("has no output buffer; to compare a matrix without a kernel, use a case of the kernel 'layout'"),
        )
    if name is not None and name not in known:
        raise CaseError("buffer", unknown(Message("output"), name, known))
    buffer = known[name] if name else outputs[0]
    if not 0 < buffer.size <= MAX_ELEMENTS:
        raise CaseError(
            "case",
            Message(
                "{name} has {size:,} elements; a comparison needs 1 to {limit:,} elements",
                name=buffer.name,
                size=buffer.size,
                limit=MAX_ELEMENTS,
            ),
        )
    return buffer


def open_pair(
    plan: Plan[Any], buffer: Buffer, output: TensorSource, golden: TensorSource, options: Options, notes: list[Message]
) -> Pair:
    def stored(
        field: str, source: TensorSource, dtype: str | None, name: str, pitch: int | None, dump: int | None
    ) -> Stored:
        def reading(bits: int) -> Reading:
            return Reading.of(Layout(name, buffer.rows, buffer.columns, elements_per_block(bits)), pitch)

        given = DTYPES[dtype] if dtype else None
        sizes = (reading((given or buffer.dtype).bits).size,)
        is_whole_matrix = name == "ND" and pitch is None and (field == "golden" or options.start is None)
        join = partial(join_dumps, plan.log, buffer) if is_whole_matrix and not plan.kernel.bare_matrix else None
        values = read_values(source, Request(field, buffer.dtype, given, dump, sizes, join), notes)
        # A golden in a wider type is still laid out for the kernel's.
        return Stored(values, reading((given or buffer.dtype).bits))

    layout = options.layout or plan.definition.stored_layout
    actual = stored("output", output, options.dtype, layout, options.pitch, options.dump)
    expected = stored("golden", golden, options.golden_dtype, options.golden_layout or "ND", None, options.golden_dump)
    usual = plan.runner.tolerance(buffer.name) if plan.runner else Tolerance()
    relative = usual.relative if options.rtol is None else options.rtol
    absolute = usual.absolute if options.atol is None else options.atol
    pair = Pair(replace(actual, start=options.start), expected, Tolerance(relative, absolute))

    if misfit := _misfit(expected, buffer):
        raise CaseError("golden", misfit)
    if options.start is None and (misfit := _misfit(actual, buffer)):
        found = explanations(pair, np.zeros(0, np.int64), 0, buffer.size) if actual.values.flat.size else []
        is_short = 0 < actual.values.flat.size < actual.reading.size
        part = (
            Message("If the file is only a part of the tensor, set the option start to the offset of its first value.")
            if is_short and not found
            else None
        )
        raise CaseError("output", sentences(misfit, *found, part))
    if not actual.values.flat.size:
        raise CaseError("output", Message("contains no values"))
    if options.start is not None and (beyond := options.start + actual.values.flat.size - actual.reading.size) > 0:
        notes.append(
            Message(
                "The output extends {elements} past the end of the tensor. These are not compared.",
                elements=element_count(beyond),
            )
        )
    for field, file in (("output", actual), ("golden", expected)):
        shape, usual_shapes = file.values.shape, (buffer.shape, file.reading.layout.storage_shape)
        if shape and len(shape) > 1 and shape not in usual_shapes:
            notes.append(
                Message(
                    "The {role} has shape {shape}, not {expected}. It is read as a flat list.",
                    role=ROLES[field],
                    shape=list(shape),
                    expected=list(buffer.shape),
                )
            )
    return pair


def _misfit(stored: Stored, buffer: Buffer) -> Message | None:
    """Both sizes and what would fit, if the file is not as large as its reading."""
    values, reading = stored.values, stored.reading
    dtype, count = values.dtype, values.flat.size
    size = dtype.bytes_of(count) if values.raw_size is None else values.raw_size
    if count == reading.size if values.raw_size is None else size == dtype.bytes_of(reading.size):
        return None
    if values.printed:
        held, needed = element_count(count), element_count(reading.size)
    else:
        held = _size(size, count) if size == dtype.bytes_of(count) else byte_count(size)
        needed = _size(dtype.bytes_of(reading.size), reading.size)
    sizes = Message(
        "has {held}, but {name} {shape} of {dtype} in {layout} needs {needed}.",
        held=held,
        name=buffer.name,
        shape=list(buffer.shape),
        dtype=dtype.name,
        layout=reading.label,
        needed=needed,
    )
    return sentences(sizes, size_hint(size, reading.layout, dtype, is_text=values.printed))


def _size(size: int, elements: int) -> Message:
    return Message("{bytes} ({elements})", bytes=byte_count(size), elements=element_count(elements))
