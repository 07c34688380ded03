"""The numbers that the C++ side uses for pipes, memories, types and events. They are read from its header."""

import re
from pathlib import Path

CPP = Path(__file__).with_name("cpp")
_HEADER = (CPP / "common" / "abi.h").read_text(encoding="utf-8")


def _members(name: str) -> list[str]:
    return re.findall(r"\w+", re.findall(rf"enum class {name} : int32_t \{{(.*?)\}}", _HEADER, re.DOTALL)[0])


PIPES, SPACES, MODES, EVENTS, OPERATIONS = map(_members, ("Pipe", "Space", "Mode", "Event", "Operation"))
RULES = _members("ApiRule")
TYPES = [{"boolean": "bool"}.get(name, name) for name in _members("Type")]
READ, WRITE, ACCUMULATE, SCRATCH, SIGNAL, WAIT, BARRIER, ALLOCATE = range(len(MODES))
# The runtime's exports that user code may call. The others steer the trace.
RUNTIME_CALLS = frozenset(re.findall(r"^TX_CALL\([^,]+, (\w+)\)", _HEADER, re.MULTILINE))
GM = SPACES.index("GM")
REGION_BITS = 44
EVENT_IDS = 8
FIRST_CORE_CHANNEL, CORE_FLAG_MODES, CORE_FLAG_IDS = 512, 3, 32
FIRST_QUEUE_CHANNEL = 1024
SYNC_ALL_CHANNEL = 1
SYSTEM_WORKSPACE_BYTES = 16 * 2**20

# The graph engine's number for each element type, and the type's name in a kernel.
GRAPH_TYPES = {
    "float32": (0, "float"),
    "float16": (1, "half"),
    "int8": (2, "int8_t"),
    "int32": (3, "int32_t"),
    "uint8": (4, "uint8_t"),
    "int16": (6, "int16_t"),
    "uint16": (7, "uint16_t"),
    "uint32": (8, "uint32_t"),
    "int64": (9, "int64_t"),
    "uint64": (10, "uint64_t"),
    "float64": (11, "double"),
    "bool": (12, "bool"),
    "bfloat16": (27, "bfloat16_t"),
    "int4": (29, "int4b_t"),
}
TYPE_OF_CODE = {code: name for name, (code, _) in GRAPH_TYPES.items()}


def gm_address(buffer: int) -> int:
    """The made-up pointer to a GM buffer."""
    return (buffer + 1) << REGION_BITS


def flag_name(channel: int) -> str:
    """'MTE2_V, id 1'"""
    if channel >= FIRST_CORE_CHANNEL:
        return f"flagId {(channel - FIRST_CORE_CHANNEL) % CORE_FLAG_IDS}"
    pipes, number = divmod(channel, EVENT_IDS)
    source, target = divmod(pipes, PIPES.index("All"))
    return f"{PIPES[source]}_{PIPES[target]}, EVENT_ID{number}"


# The toolkit's headers that ours replace.
_LISTED = (CPP / "provided_includes.txt").read_text(encoding="utf-8").splitlines()
PROVIDED_INCLUDES = frozenset(line for line in _LISTED if line and not line.startswith("#"))
