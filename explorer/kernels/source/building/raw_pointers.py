"""Loads and stores through raw pointers, rewritten as calls in clang's LLVM text.

Pointers into GM and UB are made up, so using one directly traps. A kernel that does so is built again in this way.
"""

import re

_TYPES = "i8|i16|i32|i64|ptr|float|double"
_POINTER = r"ptr (?P<pointer>%[\w.]+), align \d+(?P<rest>.*)"
_LOAD = re.compile(rf"  (?P<result>%[\w.]+) = load (?:volatile )?(?P<type>{_TYPES}|half), {_POINTER}")
_STORE = re.compile(rf"  store (?:volatile )?(?P<type>{_TYPES}|half) (?P<value>[^,]+), {_POINTER}")
_COPY = re.compile(
    r"  call void @llvm\.mem(?:cpy|move)\.[\w.]+\(ptr (?:align \d+ )?(%[\w.]+), ptr (?:align \d+ )?(%[\w.]+), "
    r"(i64 [%\w.]+), i1 \w+\)(?P<rest>.*)"
)
_DECLARATIONS = [
    *(f"declare {name} @tx_raw_load_{name}(ptr, ptr, i32)" for name in _TYPES.split("|")),
    *(f"declare void @tx_raw_store_{name}({name}, ptr, ptr, i32)" for name in _TYPES.split("|")),
    "declare void @tx_raw_copy(ptr, ptr, i64, ptr, i32)",
]


class _Places:
    """The file and line behind a `!dbg` reference, as the last two arguments of a call."""

    def __init__(self, text: str) -> None:
        self.nodes = dict(re.findall(r"^(!\d+) = (.*)", text, re.MULTILINE))
        self.files: dict[str, str] = {}

    def _member(self, node: str, name: str) -> str:
        found = re.search(rf'\b{name}: (!\d+|\d+|"[^"]*")', self.nodes.get(node, ""))
        return found[1] if found else ""

    def arguments(self, attachments: str) -> str | None:
        """None for code that is not the user's."""
        location = re.search(r"!dbg (!\d+)", attachments)
        file = location and self._member(self._member(location[1], "scope"), "file")
        if not location or not file or "operator/" not in self._member(file, "filename"):
            return None
        name = self.files.setdefault(self._member(file, "filename").strip('"'), f"@tx.file.{len(self.files)}")
        return f"ptr {name}, i32 {self._member(location[1], 'line')}), {location[0]}"

    def constants(self) -> list[str]:
        def length(escaped: str) -> int:
            return len(re.sub(r"\\..", "?", escaped)) + 1

        return [f'{name} = private constant [{length(path)} x i8] c"{path}\\00"' for path, name in self.files.items()]


def _rewritten(line: str, local_variables: set[str], places: _Places) -> str:
    if (copy := _COPY.fullmatch(line)) and (place := places.arguments(copy["rest"])):
        return f"  call void @tx_raw_copy(ptr {copy[1]}, ptr {copy[2]}, {copy[3]}, {place}"
    found = _LOAD.fullmatch(line) or _STORE.fullmatch(line)
    if not found or found["pointer"] in local_variables or not (place := places.arguments(found["rest"])):
        return line
    name, pointer = found["type"], found["pointer"]
    if found.re is _LOAD:
        if name != "half":
            return f"  {found['result']} = call {name} @tx_raw_load_{name}(ptr {pointer}, {place}"
        bits = f"%tx.bits.{found['result'][1:]}"
        load = f"  {bits} = call i16 @tx_raw_load_i16(ptr {pointer}, {place}"
        return f"{load}\n  {found['result']} = bitcast i16 {bits} to half"
    if name != "half":
        return f"  call void @tx_raw_store_{name}({name} {found['value']}, ptr {pointer}, {place}"
    local_variables.add(bits := f"%tx.stored.{len(local_variables)}")
    cast = f"  {bits} = bitcast half {found['value']} to i16"
    return f"{cast}\n  call void @tx_raw_store_i16(i16 {bits}, ptr {pointer}, {place}"


def with_traced_pointers(text: str) -> str:
    places, lines, local_variables = _Places(text), [], set[str]()
    for line in text.split("\n"):
        if line.startswith("define "):
            local_variables = set()
        elif " = alloca " in line:
            local_variables.add(line.split()[0])
        lines.append(_rewritten(line, local_variables, places))
    return "\n".join([*lines, *_DECLARATIONS, *places.constants()])
