"""Finds the kernels' log formats, and the kernel behind an operator's name."""

import re
from functools import cache, lru_cache

from explorer.planning.registry import NAMES, kernel_part
from explorer.readers.logs.formats import LogFormat

_NO_FORMAT = LogFormat()


@cache
def log_formats() -> dict[str, LogFormat]:
    """The format of each kernel that has one, by rank."""
    declared = {name: found for name in NAMES if (found := kernel_part(name, "logs", "LOG_FORMAT"))}
    return dict(sorted(declared.items(), key=lambda entry: entry[1].rank))


def format_of(kernel: str | None) -> LogFormat:
    return log_formats().get(kernel or "", _NO_FORMAT)


def operator_kernels() -> list[str]:
    """The kernels that model an operator, and so have a host tiling to read."""
    return [name for name, log_format in log_formats().items() if log_format.operators]


@lru_cache(1024)
def kernel_of_operator(name: str) -> str | None:
    """The kernel behind an operator, node, test or file name. A longer name, such as that of a gradient, is none."""
    # One aclnn call can launch several operators: the last part of aclnnAdd_0_Cast says which.
    own = re.sub(r"^aclnn[A-Za-z0-9]+_\d+_", "", name.rpartition("/")[2].partition(".")[0])
    own = re.sub(r"_[0-9a-f]{16,}.*", "", own)
    kernels, pattern = _operators()
    match = pattern.match(_letters_and_digits(own))
    return kernels[match[1]] if match else None


@cache
def _operators() -> tuple[dict[str, str], re.Pattern[str]]:
    kernels = {_letters_and_digits(operator): name for name in log_formats() for operator in format_of(name).operators}
    # The longest name is tried first, so that a kernel for AddV2 is not taken for a version of Add.
    names = "|".join(sorted(kernels, key=len, reverse=True))
    suffixes = r"(?:weightnz|aicore|custom|apt|v\d)*(?:$|\d|tiling|cases|test)"
    return kernels, re.compile(rf"(?:aclnn|test|ut|plog)*({names}){suffixes}")


def _letters_and_digits(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
