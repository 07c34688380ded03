"""What makes a TCubeTiling legal. A release build checks none of this. Each finding names the field to change."""

from collections.abc import Iterator

from explorer.basics.arith import ceil_div
from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences
from explorer.core.findings import Finding, illegal
from explorer.cube import field_rules
from explorer.cube.operands import Operand, operands_of
from explorer.cube.problem import FRACTAL_ROWS, CubeProblem
from explorer.cube.tiling import SIZE_FIELDS, CubeTiling
from explorer.hardware.chips import Hardware

MAX_BIAS_COLUMNS = 256
MAX_PITCH = 65535
SUM_BYTES = 4


def require_positive_sizes(tiling: CubeTiling) -> None:
    """Without this, no plan can be made and no other rule can be judged."""
    for name in (*SIZE_FIELDS, "usedCoreNum"):
        if (value := getattr(tiling, name)) < 1:
            raise CaseError(f"tiling.{name}", Message("must be at least 1, not {value}", value=value))


def tiling_findings(problem: CubeProblem, tiling: CubeTiling, hardware: Hardware) -> Iterator[Finding]:
    """Every rule. `hardware` has the chip's full L1, and not the smaller size that a host tiler is told."""
    require_positive_sizes(tiling)
    yield from switches(tiling)
    tiling = tiling.as_planned()
    a, b = operands_of(problem, tiling)
    yield from shape(problem, tiling)
    yield from cores(problem, tiling, hardware)
    yield from grid(problem, tiling)
    yield from fractals(problem, tiling)
    yield from l0c(tiling, hardware)
    yield from bias_table(problem, tiling)
    yield from l1(a, b, hardware)
    for operand in (a, b):
        yield from l0(operand, tiling, hardware)
        yield from depth(operand)
        yield from nz_offsets(operand) if operand.is_nz else pitch(operand)
    if problem.template == "MDL":
        yield from panels(a, b, ceil_div(tiling.singleCoreK, tiling.baseK))
        yield from int8_panels(a, b)


def switches(tiling: CubeTiling) -> Iterator[Finding]:
    yield from field_rules.l0_buffer_counts(tiling, Message("The plan uses {value}.", value=2))
    if tiling.iterateOrder not in (0, 1):
        message = Message("iterateOrder is {value}, but must be 0 or 1.", value=tiling.iterateOrder)
        yield illegal("iterateOrder", sentences(message, Message("The plan uses {value}.", value=1)))


def shape(problem: CubeProblem, tiling: CubeTiling) -> Iterator[Finding]:
    needed = {"M": problem.M, "N": problem.N, "Ka": problem.K, "Kb": problem.K, "isBias": int(problem.hasBias)}
    yield from field_rules.agrees_with_problem(tiling, needed, Message("The plan uses the value of the problem."))
    if tiling.singleCoreK != problem.K:
        message = Message(
            "singleCoreK is {value}, but K is {K}. Split-K is not modelled, so each share in this plan covers all of "
            "K.",
            value=tiling.singleCoreK,
            K=problem.K,
        )
        yield illegal("singleCoreK", message)


def cores(problem: CubeProblem, tiling: CubeTiling, hardware: Hardware) -> Iterator[Finding]:
    kind = "vectorCores" if problem.launch == "mix" else "cubeCores"
    return field_rules.cores_exist(tiling.usedCoreNum, kind, getattr(hardware, kind))


def grid(problem: CubeProblem, tiling: CubeTiling) -> Iterator[Finding]:
    down, across = tiling.share_counts(problem.M, problem.N)
    if problem.launch == "loop" or tiling.usedCoreNum == down * across:
        return
    values = {"used": tiling.usedCoreNum, "down": down, "across": across, "shares": down * across}
    if tiling.usedCoreNum < down * across:
        message = Message(
            "usedCoreNum is {used}, but c has {down} × {across} = {shares} shares, so some shares are never written. "
            "If each core computes several shares, set launch to loop.",
            **values,
        )
        yield illegal("usedCoreNum", message)
    else:
        message = Message(
            "usedCoreNum is {used}, but the number of shares is only {down} × {across} = {shares}. The extra cores "
            "would start outside c unless the kernel stops them. In this plan they are idle.",
            **values,
        )
        yield illegal("usedCoreNum", message, "warning")


def fractals(problem: CubeProblem, tiling: CubeTiling) -> Iterator[Finding]:
    takes_half_fractals = problem.is_int8 and problem.has_k_rows and problem.template == "Norm"
    units = {"baseM": FRACTAL_ROWS, "baseN": FRACTAL_ROWS, "baseK": FRACTAL_ROWS if takes_half_fractals else problem.c0}
    for name, unit in units.items():
        yield from field_rules.whole_fractals(name, getattr(tiling, name), unit)
    if problem.is_float32 and problem.has_k_rows and tiling.baseK % FRACTAL_ROWS:
        message = Message(
            "baseK is {value}. For float32 with transA or without transB, the manual requires a multiple of 16. The "
            "host tiler does not always follow this rule.",
            value=tiling.baseK,
        )
        yield illegal("baseK", message, "warning")


def l0(operand: Operand, tiling: CubeTiling, hardware: Hardware) -> Iterator[Finding]:
    names, size = operand.names, hardware.capacity(operand.names.l0)
    if operand.piece_bytes * operand.copies <= size:
        return
    field = names.base if operand.piece_bytes > size else names.copies
    values = {"space": names.l0, "copies": operand.copies, "piece": operand.piece_bytes, "size": size}
    values |= {"base": names.base, "db": names.copies}
    if operand.problem.element_bytes * operand.base * operand.base_k * tiling.l0_copies > size:
        message = Message(
            "{space} needs {copies} × {piece:,} bytes, but has only {size:,}. Reduce {base}, baseK or {db}.", **values
        )
        yield illegal(field, message)
    else:
        message = Message(
            "{space} needs {copies} × {piece:,} bytes, but has only {size:,}. The data fits if padding and an unused "
            "second buffer are not counted. The second buffer is used only when dbL0A and dbL0B are both 2. Reduce "
            "{base}, baseK or {db}.",
            **values,
        )
        yield illegal(field, message, "warning")


def l0c(tiling: CubeTiling, hardware: Hardware) -> Iterator[Finding]:
    block = SUM_BYTES * tiling.baseM * tiling.baseN
    if block * tiling.dbL0C > hardware.l0cSize:
        message = Message(
            "L0C needs {copies} × {block:,} bytes, but has only {size:,}. Reduce baseM, baseN or dbL0C.",
            copies=tiling.dbL0C,
            block=block,
            size=hardware.l0cSize,
        )
        yield illegal("baseM" if block > hardware.l0cSize else "dbL0C", message)


def bias_table(problem: CubeProblem, tiling: CubeTiling) -> Iterator[Finding]:
    if problem.hasBias and tiling.baseN > MAX_BIAS_COLUMNS:
        message = Message(
            "baseN is {value}, but the bias table can hold at most {limit} values.",
            value=tiling.baseN,
            limit=MAX_BIAS_COLUMNS,
        )
        yield illegal("baseN", message)


def l1(a: Operand, b: Operand, hardware: Hardware) -> Iterator[Finding]:
    bias = b.problem.bias_bytes * b.base
    if (needed := a.l1_bytes + b.l1_bytes + bias) > hardware.l1Size:
        larger = a if a.l1_bytes >= b.l1_bytes else b
        message = Message(
            "L1 needs {needed:,} bytes ({a:,} for a, {b:,} for b and {bias:,} for the bias), but has only {size:,}. "
            "Reduce {depth} together with {step}.",
            needed=needed,
            size=hardware.l1Size,
            a=a.l1_bytes,
            b=b.l1_bytes,
            bias=bias,
            depth=larger.names.depth,
            step=larger.names.step_k,
        )
        yield illegal(larger.names.depth, message)


def depth(operand: Operand) -> Iterator[Finding]:
    names, remark = operand.names, Message("A debug build of the MDL template stops with an error.")
    load = f"{names.step} × {names.step_k}"
    return field_rules.l1_depth(names.depth, operand.depth, load, operand.panel_pieces, "warning", remark)


def panels(a: Operand, b: Operand, slices: int) -> Iterator[Finding]:
    """The MDL template's rules for a block of this many slices."""
    for operand in (a, b):
        if operand.step_k < slices and operand.step != 1:
            message = Message(
                "{name} is {value}. With the MDL template it must be 1 unless one L1 step covers all of K, but "
                "{step_k} covers only {covered} of {slices} L0 steps. c is usually wrong.",
                name=operand.names.step,
                value=operand.step,
                step_k=operand.names.step_k,
                covered=operand.step_k,
                slices=slices,
            )
            yield illegal(operand.names.step, message)
    short, long = sorted((a, b), key=lambda operand: operand.step_k)
    values = {"name": long.names.step_k, "value": long.step_k, "other": short.names.step_k, "unit": short.step_k}
    if long.step_k % short.step_k and long.step_k < slices:
        message = Message(
            "{name} is {value}. With the MDL template it must be a multiple of {other} = {unit}, or cover all "
            "{slices} L0 steps. Otherwise the wrong parts of a and b are multiplied. The manual does not state this "
            "rule.",
            slices=slices,
            **values,
        )
        yield illegal(long.names.step_k, message)
    few, many = ceil_div(slices, long.step_k), ceil_div(slices, short.step_k)
    if many % few:
        message = Message(
            "The number of L1 steps along K is {few} for {name} = {value}, and {many} for {other} = {unit}. A debug "
            "build of the MDL template stops with an error unless one number divides the other. A release build runs.",
            few=few,
            many=many,
            **values,
        )
        yield illegal(long.names.step_k, message, "warning")


def int8_panels(a: Operand, b: Operand) -> Iterator[Finding]:
    if not a.problem.is_int8:
        return
    for operand, is_padded in ((a, a.has_k_rows), (b, b.is_nz or not b.has_k_rows)):
        if is_padded and operand.step > 1 and operand.base % a.problem.c0:
            message = Message(
                "{name} is {value}. For int8 with the MDL template and {step} greater than 1, it should be a multiple "
                "of 32. Otherwise the copy to L1 and the load to L0 use different padding.",
                name=operand.names.base,
                value=operand.base,
                step=operand.names.step,
            )
            yield illegal(operand.names.base, message, "warning")


def nz_offsets(operand: Operand) -> Iterator[Finding]:
    names, share, c0 = operand.names, operand.share, operand.problem.c0
    if operand.has_k_rows:
        cuts = (names.share, share, operand.side), (names.base, operand.base, min(share, operand.side))
        for name, value, whole in cuts:
            if value % c0 and value < whole:
                message = Message(
                    "{name} is {value}, but must be a multiple of {c0} because {operand} is NZ. Otherwise an offset "
                    "points into the middle of a strip of C0 columns, and c is wrong.",
                    name=name,
                    value=value,
                    c0=c0,
                    operand=operand.name,
                )
                yield illegal(name, message)
    elif share % FRACTAL_ROWS and share < operand.side:
        message = Message(
            "{name} is {value}, but should be a multiple of 16 because {operand} is NZ. c is correct, but the read of "
            "the last strip may go past the end of {operand}.",
            name=names.share,
            value=share,
            operand=operand.name,
        )
        yield illegal(names.share, message, "warning")


def pitch(operand: Operand) -> Iterator[Finding]:
    if (columns := operand.stored_shape[1]) > MAX_PITCH:
        message = Message(
            "{operand} is stored with {columns:,} columns. With more than {limit:,} columns, the kernel must be built "
            "with intrinsicsCheck.",
            operand=operand.name,
            columns=columns,
            limit=MAX_PITCH,
        )
        yield illegal(operand.names.side if operand.has_k_rows else "K", message, "warning")
