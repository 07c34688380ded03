"""The tiler's preference for sizes that divide evenly."""

import math
from functools import lru_cache

from explorer.basics.arith import ceil_div


@lru_cache(maxsize=4096)
def divisors(number: int) -> tuple[int, ...]:
    """In rising order."""
    small = [divisor for divisor in range(1, math.isqrt(number) + 1) if number % divisor == 0]
    return tuple(sorted({*small, *(number // divisor for divisor in small)}))


def largest_divisor(number: int, limit: int) -> int:
    """0 if the limit is below 1."""
    return max((divisor for divisor in divisors(number) if divisor <= limit), default=0)


def round_target(size: int) -> int:
    """The power of two that a size is moved towards. The vendor's table has a gap at 16."""
    if size < 16:
        return size
    return 2048 if size == 16 or size > 1024 else 1 << (size - 1).bit_length()


def _richness(size: int, low: int, high: int) -> int:
    """The most divisors that a divisor of `size` in low..high has."""
    return max((len(divisors(factor)) for factor in range(low, high + 1) if size % factor == 0), default=0)


def _splits_well(size: int) -> bool:
    if size <= 8:
        return True
    richness = _richness(size, 1, 64)
    return richness > 2 and (size <= 128 or richness + _richness(size, 65, 128) > 4)


def smooth_part(size: int, parts: int = 1) -> int:
    """About `size` / `parts`, moved to the nearest size with enough divisors."""
    part, target = ceil_div(size, parts), ceil_div(round_target(size), parts)
    while part != target and not _splits_well(part):
        part += 1 if part < target else -1
    return part


def nearest_divisors(size: int, preferred: int, limit: int) -> set[int]:
    """Two divisors: the least one above `preferred` within the limit, then the largest ones up to `preferred`."""
    above = [divisor for divisor in divisors(size) if preferred < divisor <= limit]
    below = [divisor for divisor in reversed(divisors(size)) if divisor <= preferred]
    return set((above[:1] + below)[:2])


def power_below(size: int) -> int:
    return 1 << min(size, 4096).bit_length() - 1


def candidate_sides(size: int, preferred: int, limit: int) -> set[int]:
    return nearest_divisors(size, preferred, limit) | nearest_divisors(power_below(size), preferred, limit)
