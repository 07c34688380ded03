"""The answer to a host's MultiCoreMatmulTiling::GetTiling, from our model of that tiler."""

from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np

from explorer.basics.errors import CaseError
from explorer.cube.problem import CubeProblem
from explorer.cube.tiler.host import host_tiling
from explorer.kernels.source.abi import TYPE_OF_CODE

_FORMATS = ("ND", "NZ")


class Request(NamedTuple):
    """`TilerRequest` of cpp/common/matmul_tilers.h, which admits only what the model covers. 0 means not set."""

    cores: int
    l1_size: int
    M: int
    N: int
    K: int
    dtype: int
    out_dtype: int
    bias_dtype: int
    format_a: int
    format_b: int
    trans_a: int
    trans_b: int
    has_bias: int
    single_m: int
    single_n: int
    base_m: int
    base_n: int
    traverse: int


REQUEST_BYTES = 4 * len(Request._fields)


def answer(data: bytes) -> bytes | None:
    """The words of the TCubeTiling, or None where GetTiling fails."""
    request = Request(*np.frombuffer(data, np.int32).tolist())
    dtypes = [TYPE_OF_CODE.get(code) for code in (request.dtype, request.out_dtype, request.bias_dtype)]
    if min(request) < 0 or min(request[:5]) < 1 or request.cores > 1024 or None in dtypes:
        return None
    dtype, out_dtype, bias_dtype = map(str, dtypes)
    problem = CubeProblem(
        request.M,
        request.N,
        request.K,
        dtype,
        out_dtype,
        bias_dtype,
        bool(request.trans_a),
        bool(request.trans_b),
        _FORMATS[bool(request.format_a)],
        _FORMATS[bool(request.format_b)],
        bool(request.has_bias),
    )
    try:
        tiling = host_tiling(
            problem,
            request.cores,
            request.l1_size,
            singleCoreM=request.single_m or None,
            singleCoreN=request.single_n or None,
            baseM=request.base_m or None,
            baseN=request.base_n or None,
        )
    except CaseError:
        return None
    if request.traverse:
        tiling = replace(tiling, iterateOrder=request.traverse - 1)
    return np.array(astuple(tiling)).astype(np.int32).tobytes()
