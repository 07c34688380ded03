"""How to read a download whose type numpy lacks."""

from explorer.basics.arith import Array
from explorer.hardware.dtypes import DType


def loading_code(stem: str, array: Array, dtype: DType) -> str:
    """Python that loads `stem`.npy and `stem`.bin, which both hold `array`. Empty if numpy alone reads them."""
    is_native = dtype.numpy.isbuiltin == 1
    if is_native and dtype.bits >= 8:
        return ""
    scalar = f"np.{dtype.numpy.name}" if is_native else f"ml_dtypes.{dtype.numpy.name}"
    lines = [
        "import ml_dtypes, numpy as np",
        f'from_npy = np.load("{stem}.npy").view({scalar})',
        f'raw = np.fromfile("{stem}.bin", np.uint8)',
    ]
    if dtype.bits == 4:
        lines.append(f"raw = np.stack([raw & 15, raw >> 4], -1).ravel()[:{array.size}]")
    return "\n".join([*lines, f"from_bin = raw.view({scalar}).reshape{array.shape}"])
