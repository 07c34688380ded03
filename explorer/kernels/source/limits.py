"""The stated limits on an operator's files, on building it and on tracing it."""

MAX_FILES = 400
MAX_SOURCE_BYTES = 3 * 2**20
MAX_ZIP_BYTES = 32 * 2**20
MAX_ZIP_ENTRIES = 20_000
MAX_INCLUDE_ENTRIES = 200_000
MAX_TENSORS = 256
MAX_RANK = 25
MAX_TENSOR_BYTES = 2**42
COMPILER_SECONDS = 60
COMPILER_BYTES = 3 * 2**30
SANDBOX_BYTES = 2**30
TRACE_SECONDS = 60
# Wasm instructions that the code may run without filling a batch of records, which takes a second or two.
FUEL = 4 * 10**9
MAX_RECORDS = 40_000_000
MAX_GM_RECORDS = 6_000_000
MAX_PRINTED_CHARACTERS = 2**20
MAX_LISTED_RECORDS = 4_000_000
# Following a value: contiguous pieces of operands in the whole run, and instructions behind one element.
MAX_JOURNAL_PIECES = 2**21
MAX_FOLLOWED_INSTRUCTIONS = 20_000
MAX_FOLLOWED_BYTES = 2**24
MAX_WATCHED_BYTES = 2**14
# Operands of instructions with a rule of their own: how many bytes a journal keeps, and how many one value may try.
MAX_COPIED_BYTES = 2**27
MAX_PROBED_BYTES = 2**28
