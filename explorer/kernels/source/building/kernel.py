"""An operator's kernel as a wasm module, for one choice of element types and tiling key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from cachetools.func import lru_cache

from explorer.basics.messages import Message
from explorer.kernels.source.abi import TYPES
from explorer.kernels.source.building.core_mix import CoreMix
from explorer.kernels.source.building.diagnostics import USER_ROOT, SourceError
from explorer.kernels.source.building.entries import Defines, Entry, define_lines
from explorer.kernels.source.building.examples import is_example
from explorer.kernels.source.building.project import Files, without_comments
from explorer.kernels.source.building.raw_pointers import with_traced_pointers
from explorer.kernels.source.building.sandbox import Sandbox, translate
from explorer.kernels.source.building.structs import Layouts, Struct
from explorer.kernels.source.building.toolchain import GENERATED_ROOT, workshop

if TYPE_CHECKING:
    import wasmtime

_LAUNCH = re.compile(r"\b((?:\w+::)*(\w+)\s*(?:<(?!<<)(?:[^;{}()]|\([^;{}()]*\))*?>)?)\s*?<<<(.*?)>>>", re.DOTALL)
_CONSTANT_CORE_TEST = re.compile(r"\bif\s+constexpr(?=\s*\([^;{}]*\b(?:g_coreType|ASCEND_IS_\w*AI[CV])\b)")
_CORE_MACRO = re.compile(r"^[ \t]*#[ \t]*(?:el)?if.*\b(__DAV_(?:C\d+_)?(?:CUBE|VEC)__)", re.MULTILINE)
_TILER_TYPE = re.compile(r"(?<!ge::)\bDataType::(DT_\w+)")
# The vendor's compiler reads `[aicore]` before a declaration as `__aicore__`.
_AICORE = re.compile(r"\[aicore\](?=\s*[A-Za-z_])")
_MAINS = ("__main_argc_argv", "__main_void")


class Recipe(NamedTuple):
    """All that a build of the kernel depends on. `generated` are the host's structs that the kernel cannot see.

    `platform` is the chip as main() sees it.
    """

    files: Files
    entry: Entry
    defines: Defines
    tiling_key: int
    generated: tuple[Struct, ...] = ()
    host_struct: str = ""
    key_header: str = ""
    platform: tuple[int, ...] = ()
    traces_pointers: bool = False

    @property
    def mix(self) -> CoreMix:
        return self.entry.cores.mix(self.tiling_key)


@dataclass(frozen=True)
class Parameter:
    """A parameter of the entry function. `dtype` or `struct` is its type, or what it points at.

    `value` is the argument that main() gives, if there is a main().
    """

    name: str
    is_pointer: bool
    size: int
    dtype: str
    struct: Struct | None
    value: bytes | None


@dataclass(frozen=True, eq=False)
class BuiltKernel:
    """`entry` and `invoker` are function pointers in the module. `struct` is what GET_TILING_DATA reads.

    The last four members are what main() does before the launch.
    """

    recipe: Recipe
    module: "wasmtime.Module"
    layouts: Layouts
    entry: int
    invoker: int
    parameters: list[Parameter]
    struct: Struct | None
    block_dim: int
    allocated: dict[int, int]
    copied: dict[int, bytes]
    tiler_gap: str

    def with_traced_pointers(self) -> "BuiltKernel":
        return build_kernel(self.recipe._replace(traces_pointers=True))


def _plain_launches(text: str, entry: Entry) -> str:
    """`entry<<<…>>>` as a call that C++ accepts, on the same lines."""

    def plain(found: re.Match[str]) -> str:
        call = f'::tx::Launcher({found[1]}, "{found[2]}", {found[3]})'
        if not entry.has_main:
            # Nothing runs this launch, and it may leave out template arguments that only the tiling key gives.
            call = "[](auto&&...) {}"
        elif entry.takes_types and found[2] == entry.name and "<" not in found[1]:
            # The template's arguments follow from those of the launch.
            pointer = f"static_cast<void (*)(decltype(txValues)...)>({found[1]})"
            call = f'[&](auto... txValues) {{ ::tx::Launcher({pointer}, "{found[2]}", {found[3]})(txValues...); }}'
        return call + "\n" * (found[0].count("\n") - call.count("\n"))

    return _LAUNCH.sub(plain, without_comments(text)) if "<<<" in text else text


def _for_both_kinds(path: str, text: str) -> str:
    """One build serves the cube and the vector cores of a mixed kernel, so their kind is known only at run time."""
    plain = without_comments(text)
    if found := _CORE_MACRO.search(plain):
        reason = Message(
            "{macro} is not modelled in a kernel that mixes cube and vector cores. Use ASCEND_IS_AIC or ASCEND_IS_AIV",
            macro=found[1],
        )
        raise SourceError(reason, path, plain.count("\n", 0, found.start()) + 1)
    return _CONSTANT_CORE_TEST.sub(lambda test: test[0].removesuffix("constexpr"), plain)


def _template_arguments(recipe: Recipe) -> Iterator[str]:
    for number, takes_type in enumerate(recipe.entry.takes_types):
        has_table = recipe.entry.declares_keys or recipe.key_header
        value = f"tx::DecodeKey(txTemplateParameters, TILING_KEY_VAR, {number})" if has_table else "TILING_KEY_VAR"
        yield f"tx::TypeFromCode<{value}>::type" if takes_type else f"tx::AnyValue{{{value}}}"


def _unit(recipe: Recipe) -> str:
    entry = recipe.entry
    cores = {"CUBE_CORES": recipe.mix.cube, "VECTOR_CORES": recipe.mix.vector, "CUBE_SERVES": entry.cores.cube_serves}
    lines = [*define_lines(recipe.defines), *(f"#define TX_{name} {value:d}" for name, value in cores.items())]
    lines += ['#include "/tracing/kernel/chip_sizes.h"', '#include "/tracing/kernel/core_kind.h"']
    lines.append("TX_EXPORT(tx_current_copy) void TxCurrentCopy() { tx::Described::Tell(); }")
    lines += [struct.declaration() for struct in recipe.generated]
    if recipe.platform:
        lines.append(f"fe::PlatFormInfos tx::platform{{{', '.join(map(str, recipe.platform))}}};")
    if recipe.host_struct:
        lines.append(f"using TxTiling = {recipe.host_struct};")
    lines += [f'#include "{USER_ROOT}/{path}"' for path in (recipe.key_header, entry.unit) if path]
    if not entry.has_main:
        arguments = f"<{', '.join(_template_arguments(recipe))}>" if entry.takes_types else ""
        selection = f'tx::Select(&{entry.qualified_name}{arguments}, "{entry.name}");'
        # An error in this call belongs to the entry function.
        lines += [
            f'#line {entry.line} "{USER_ROOT}/{entry.file}"',
            f"TX_EXPORT(tx_select) void TxSelect() {{ {selection} }}",
        ]
    return "\n".join(lines)


def _launch(sandbox: Sandbox, entry: Entry) -> None:
    """Run main() up to its launch of the entry, or else have the entry described."""
    if not entry.has_main:
        return sandbox.require("tx_select")
    sandbox.on_launch = lambda: sandbox.answered("entry")[-1][0] == entry.name
    main = next(filter(sandbox.has, _MAINS), None)
    if not main:
        raise SourceError(Message("main() must be `int main()` or `int main(int, char**)`"), entry.file, entry.line)
    halt = sandbox.call(
        main, *((1, sandbox.put(sandbox.put(b"main").to_bytes(16, "little"))) if main == _MAINS[0] else ())
    )
    if not sandbox.answered("entry") or not sandbox.on_launch():
        never = Message("main() ends without launching {name}", name=entry.name)
        raise halt.refusal() if halt else SourceError(never, entry.file, entry.line)
    return None


@lru_cache(32)
def build_kernel(recipe: Recipe) -> BuiltKernel:
    files = tuple((path, _plain_launches(_AICORE.sub("", text), recipe.entry)) for path, text in recipe.files)
    files = tuple((path, _TILER_TYPE.sub(r"DataType(\1)", text)) for path, text in files)
    if recipe.mix.is_mixed:
        files = tuple((path, _for_both_kinds(path, text)) for path, text in files)
    with workshop(files, {"kernel.cpp": _unit(recipe)}, is_example(recipe.files)) as shop:
        compiled = shop.compile("kernel", f"{GENERATED_ROOT}/kernel.cpp", recipe.traces_pointers)
        if recipe.traces_pointers:
            compiled = compiled._replace(code=shop.assemble(with_traced_pointers(compiled.code.decode())))
        module = translate(shop.link("kernel", [compiled.code], _MAINS))
    sandbox, layouts = Sandbox(module), Layouts(compiled.layouts)
    _launch(sandbox, recipe.entry)
    _, entry, invoker, block_dim = sandbox.answered("entry")[-1]
    names = recipe.entry.parameters
    described = sandbox.answered("parameter")[-len(names) :] if names else []
    parameters = [
        Parameter(
            name, pointer == "1", int(size), TYPES[int(dtype)], layouts.named(struct), bytes.fromhex(value) or None
        )
        for name, (pointer, size, dtype, struct, value) in zip(names, described, strict=True)
    ]
    structs = [layouts.named(name) for (name,) in sandbox.answered("struct")]
    allocated = {int(address): int(size) for address, size in sandbox.answered("allocated")}
    copied = {int(address): bytes.fromhex(data) for address, data in sandbox.answered("copied")}
    struct = next(filter(None, structs), None)
    return BuiltKernel(
        recipe,
        module,
        layouts,
        int(entry),
        int(invoker),
        parameters,
        struct,
        int(block_dim),
        allocated,
        copied,
        sandbox.tiler_gap(),
    )
