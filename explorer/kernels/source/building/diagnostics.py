"""The compiler's first error, as a refusal with the user's file and line."""

import posixpath
import re

from explorer.basics.errors import CaseError
from explorer.basics.messages import Message, sentences, verbatim

USER_ROOT = "/operator"
_DIAGNOSTIC = re.compile(
    r"^(?P<path>/[^:\n]+):(?P<line>\d+):\d+: (?P<level>fatal error|error|note): (?P<text>.*)", re.M
)
_UNKNOWN_NAME = re.compile(
    r"(?:undeclared identifier|no (?:member|template|type) named|unknown type name|no matching (?:member )?function "
    r"for call to) '(\w+)'"
)
_OUT_OF_SCOPE = (
    (re.compile(r"atvoss"), Message("the atvoss templates")),
    (re.compile(r"(?i)simt"), Message("the SIMT interface of the 950")),
    (
        re.compile(r"MicroAPI|RegTensor|MaskReg|__VEC_SCOPE__|__simd_vf__|'Reg'"),
        Message("the register interface of the 950"),
    ),
    (re.compile(r"(?i)hccl"), Message("HCCL")),
    (re.compile(r"c_api/"), Message("the C interface (c_api)")),
)


class SourceError(CaseError):
    """Code that cannot be built or started. `file` and `line` are the user's, where they are known."""

    def __init__(self, reason: Message, file: str | None = None, line: int | None = None) -> None:
        placed = Message("{file}:{line}: {reason}", file=file, line=line, reason=reason) if file else reason
        super().__init__("problem.files", placed)
        self.file, self.line, self.cause = file, line, reason


def user_path(path: str) -> str | None:
    """The path inside the operator's folder, or None for any other file."""
    plain = posixpath.normpath(path)
    return plain.removeprefix(f"{USER_ROOT}/") if plain.startswith(f"{USER_ROOT}/") else None


def _advice(text: str) -> Message | None:
    for pattern, interface in _OUT_OF_SCOPE:
        if pattern.search(text):
            return Message("This operator uses {interface}, which is not modelled.", interface=interface)
    if code := re.search(r"tx::TypeFromCode<(\d+)", text):
        return Message(
            "The tiling key gives {code} for a type parameter of the kernel, but no modelled dtype has that code. "
            "Check the key, or set tiling.tilingKey.",
            code=code[1],
        )
    if missing := re.match(r"'(.+)' file not found", text):
        return Message(
            "Add {name} to the files, or add its folder as an include folder. If it is a header of the CANN toolkit, "
            "it is not modelled.",
            name=missing[1],
        )
    if unknown := _UNKNOWN_NAME.search(text):
        if "no matching" in text:
            return Message("If this is a valid form of {name} in Ascend C, that form is not modelled.", name=unknown[1])
        if re.search(r"in (namespace )?'(AscendC|gert|ge|ops|Ops|platform_ascendc)\b", text):
            return Message("{name} is misspelled, or it is not modelled.", name=unknown[1])
        return Message("If {name} is part of the Ascend C API, it is not modelled.", name=unknown[1])
    return None


def refusal(output: str) -> SourceError:
    """An error inside our headers is placed at the user's line that led there."""
    found = list(_DIAGNOSTIC.finditer(output))
    errors = [number for number, one in enumerate(found) if one["level"] != "note"]
    if not errors:
        last = next((line for line in output.splitlines() if "error" in line), output.strip()[-300:])
        return SourceError(Message("the compiler failed: {output}", output=last[:300]))
    text = found[errors[0]]["text"][:500]
    reason = sentences(verbatim(text if text.endswith("?") else f"{text}."), _advice(text))
    place = next((one for one in found[errors[0] :] if user_path(one["path"])), None)
    return SourceError(reason, user_path(place["path"]), int(place["line"])) if place else SourceError(reason)
