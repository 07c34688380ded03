"""The words for what our C++ headers tell the user. The headers give only a code and its values."""

from collections.abc import Callable

from explorer.basics.messages import Message, Series, verbatim

_FEATURES = {
    # Of the Matmul API: cpp/kernel/matmul.h
    "matmul_nz_input": Message("Matmul with an input in CubeFormat::NZ"),
    "matmul_nz_output": Message("Matmul with its output in CubeFormat::NZ"),
    "matmul_cube_output": Message("Matmul with its output in L1 or L0C"),
    "matmul_quantised": Message("Matmul with quantised types"),
    "matmul_sequential_write": Message("GetMatmulApiTiling with enSequentialWrite"),
    # Of its tiler: cpp/common/matmul_tilers.h
    "tiler_chip": Message("this chip"),
    "tiler_base_k": Message("a baseK in SetFixSplit"),
    "tiler_space": Message("a reduced size in SetBufferSpace"),
    "tiler_no_dim": Message("no call of SetDim"),
    "tiler_two_types": Message("different types for A and B"),
    "tiler_part_of_k": Message("only a part of K in SetSingleShape"),
    "tiler_stored_shape": Message("a SetOrgShape that differs from SetShape"),
    "tiler_class": Message("the class MatmulApiTiling or BatchMatmulTiling"),
    # Of the high-level calls on rows: cpp/kernel/softmax.h, norms.h and quantisation.h
    "rows_nz": Message("The SoftMax family with isDataFormatNZ"),
    "rows_no_shape": Message("The SoftMax family with neither a SoftMaxShapeInfo nor SetShapeInfo on the source"),
    "rows_two_shapes": Message("A constant config that differs from the call's own shape or counts"),
    "rows_padded_block": Message("isBasicBlock with padded rows"),
    "rows_used_tiling": Message("LayerNorm with a tiling that an earlier call has changed"),
    "rows_part_of_row": Message("AscendDequant with a count that ends inside a row"),
}
# By the names of `ApiRule` in cpp/common/abi.h.
BROKEN_RULES = {
    "OneResultPerBlock": Message("GetTensorC is called more often than there are base blocks."),
    "IterateFirst": Message("GetTensorC is called before Iterate has computed a base block."),
    "TilingFirst": Message("The Matmul object has no tiling. Call REGIST_MATMUL_OBJ or Init first."),
    "ShapeAddressFirst": Message("GetDesc is called before SetShapeAddr."),
    "RowsOfBlocks": Message("The length of a row is not a multiple of 32 bytes. Pad the rows."),
    "BasicBlock": Message("isBasicBlock is set, but the length of a row is not a multiple of 64 below 2,048."),
    "TilingAgrees": Message("The fields of the call's tiling contradict each other."),
    "WholeChannels": Message("scaleCount must be a multiple of 32, must divide calCount and must equal offsetCount."),
}
_INVALID: dict[str, Callable[[str, str], Message]] = {
    "value": lambda name, found: Message("{name} has the invalid value {found}", name=name, found=found),
    "dtype": lambda name, found: Message("{name} has the invalid dtype {found}", name=name, found=found),
    "shape": lambda name, found: Message("{name} has the invalid shape {found}", name=name, found=found),
    "rank": lambda name, found: Message("{name} has the invalid rank {found}", name=name, found=found),
    "size": lambda name, found: Message("{name} has the invalid size {found}", name=name, found=found),
    "format": lambda name, found: Message("{name} has the invalid format {found}", name=name, found=found),
    "length": lambda name, found: Message("{name} has the invalid length {found}", name=name, found=found),
}


def feature_named(code: str) -> str:
    """Something that is not modelled. A code without words is the name of a call."""
    if (call := code.removeprefix("arguments:")) != code:
        return Message("these arguments of {call}", call=call)
    return _FEATURES.get(code, code)


def logged_error(fields: list[str]) -> Message:
    """What a log macro of cpp/host/logging.h was given."""
    match fields:
        case ["null", name]:
            return Message("{name} is nullptr", name=name)
        case [code, name, found, *details] if code in _INVALID:
            return Series("; ", [_INVALID[code](name, found), *details])
    return verbatim(" ".join(fields[1:]).strip())


def remark(fields: list[str]) -> Message:
    """A line that cpp/kernel/debugging.h adds to the printed text."""
    match fields:
        case ["unknown_values", call, label, count]:
            return Message(
                "{call}: desc={label}, {count} elements. Their values are unknown in a check. A run shows them.",
                call=call,
                label=label,
                count=count,
            )
        case ["first_elements", count]:
            return Message("Only the first {count} elements are shown.", count=count)
    return verbatim(" ".join(fields))
