"""Which cores a kernel starts for each of its blockDim: vector cores, a cube core, or both."""

import re
from typing import NamedTuple


class CoreMix(NamedTuple):
    """The cores of one group. In a trace, all vector cores come first and the cube cores follow."""

    cube: int
    vector: int

    @property
    def is_mixed(self) -> bool:
        return bool(self.cube and self.vector)


VECTOR_ONLY, CUBE_ONLY, ONE_TO_TWO = CoreMix(0, 1), CoreMix(1, 0), CoreMix(1, 2)
_TASK_TYPES = {
    "AIC_ONLY": CUBE_ONLY,
    "MIX_AIC_1_0": CUBE_ONLY,
    "MIX_AIC_1_1": CoreMix(1, 1),
    "MIX_AIC_1_2": ONE_TO_TWO,
}
# The words that start with tx_ are what cpp/kernel/macros.h leaves in the search for entry functions.
_TASK_TYPE = re.compile(r"\btx_task_type\s*\(([^,;]*),[^;]*?KERNEL_TYPE_(\w+)")
_NUMBER = r"(0[xX][\da-fA-F]+|\d+)[uUlL]*"


class CoreChoice(NamedTuple):
    """What the source says about its cores. `cube_serves` is True if vector cores call on the Matmul API."""

    default: CoreMix = VECTOR_ONLY
    by_key: tuple[tuple[int, CoreMix], ...] = ()
    cube_serves: bool = False

    def mix(self, tiling_key: int) -> CoreMix:
        return dict(self.by_key).get(tiling_key, self.default)


def _inferred(code: str, cube_serves: bool) -> CoreMix:
    """Without a declaration, the vendor's compiler goes by the instructions that it finds."""
    if cube_serves or re.search(r"\bCrossCoreSetFlag\s*<\s*(0x)?2\b", code):
        return ONE_TO_TWO
    if not re.search(r"\b(Mmad|MatmulImpl|tx_registers_matmul)\b", code):
        return VECTOR_ONLY
    return ONE_TO_TWO if "g_coreType" in code and re.search(r"\bVEC(IN|OUT|CALC)\b", code) else CUBE_ONLY


def _key(text: str, code: str) -> int | None:
    """A number, or the name of a constant."""
    text = text.strip("() \n")
    found = re.fullmatch(_NUMBER, text) or re.search(rf"\b{re.escape(text)}\s*=\s*{_NUMBER}\s*[;,}}]", code)
    return int(found[1], 16 if "x" in found[1].lower() else 10) if found else None


def core_choice(code: str, head: str, body: str) -> CoreChoice:
    """`code` is a preprocessed unit. `head` is an entry's declaration, and `body` runs from there to the next entry."""
    cube_serves = bool(re.search(r"\btx_registers_matmul\s*\(\s*ASCENDC_CUBE_ONLY\b", code))
    stated = {key.strip(): _TASK_TYPES.get(name, VECTOR_ONLY) for key, name in _TASK_TYPE.findall(body)}
    default = stated.pop("default", None)
    selected = set(re.findall(r"\bASCENDC_TPL_KERNEL_TYPE_SEL\s*\(\s*ASCENDC_TPL_(\w+)", code))
    if len(selected) == 1:
        default = _TASK_TYPES.get(selected.pop(), VECTOR_ONLY)
    if attribute := re.search(r"\btx_cores_([01])_([012])\b", head):
        default = CoreMix(int(attribute[1]), int(attribute[2]))
    by_key = tuple((key, mix) for text, mix in stated.items() if (key := _key(text, code)) is not None)
    return CoreChoice(default or _inferred(code, cube_serves), by_key, cube_serves)
