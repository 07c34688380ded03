"""Light versions of the palette's colours, for cells that carry dark text."""

from explorer.views import palette


def _light(colour: str) -> str:
    return "#" + bytes((channel + 255) // 2 for channel in bytes.fromhex(colour[1:])).hex()


BLUE, ORANGE, PURPLE, RED = map(_light, (palette.READ, palette.WRITE, palette.REPEATED, palette.MISSING))
