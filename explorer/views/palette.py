"""Colours that read on a light and on a dark page."""

from collections.abc import Sequence

# Farthest-point picks in OKLab, so any number of cores gets distinct colours and a core always keeps its own.
_CORE_CODES = (
    "37c ec0 b10 f9f 190 0df f75 b4a 2d7 974 0aa 99e 076 eba aa4 758 b89 f6a 64c bcf 96e ada d46 0af c50 a36 e90 c7d "
    "570 854 87a 0b7 7bc 696 ac0 e9b 0ec 489 c85 a67 79b 58f caf 5ca cb7 469 7a0 85b 880 c69 66e 939 8bf 09c fb6 8a8 "
    "762 f98 8dd d65 9c7 a6b 385 ebd"
)
CORE_COLOURS = ["#" + "".join(digit * 2 for digit in code) for code in _CORE_CODES.split()]

EMPTY = "rgba(128,128,128,0.13)"
RULE = "rgba(128,128,128,0.55)"
FINE = "#8fb8a8"
READ = "#3377cc"
WRITE = "#ee9900"
MISSING = "#dd2233"
REPEATED = "#7733cc"
UNKNOWN = "#999999"
PADDING = "#c8bfa8"
INK = "#111111"
SEQUENTIAL = "Viridis"

Colourscale = list[tuple[float, str]]


def core_colour(core: int) -> str:
    return CORE_COLOURS[core % len(CORE_COLOURS)]


def stepped(colours: Sequence[str]) -> Colourscale:
    """One flat band per colour, for values 0..n-1 on a scale from -0.5 to n - 0.5."""
    return [((index + edge) / len(colours), colour) for index, colour in enumerate(colours) for edge in (0, 1)]


def ink_on(colour: str) -> str:
    """Black or white, whichever reads on '#rrggbb'."""
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 135 else "#ffffff"
