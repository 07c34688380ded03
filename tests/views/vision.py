"""How far apart two colours look, with normal colour vision and with each kind of dichromacy.

Dichromacy is simulated in linear RGB with the matrices of Machado, Oliveira and Fernandes (2009), at severity 1.
Distances are in OKLab, times 100: black and white are 100 apart, and about 2 is just noticeable.
"""

import numpy as np

VISIONS = {
    "normal": np.eye(3),
    "protanopia": np.array([[0.1523, 1.0526, -0.2049], [0.1145, 0.7863, 0.0992], [-0.0039, -0.0481, 1.0520]]),
    "deuteranopia": np.array([[0.3673, 0.8606, -0.2280], [0.2801, 0.6725, 0.0474], [-0.0118, 0.0429, 0.9689]]),
    "tritanopia": np.array([[1.2555, -0.0767, -0.1788], [-0.0784, 0.9308, 0.1476], [0.0047, 0.6914, 0.3039]]),
}
_TO_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]])
_TO_OKLAB = np.array([[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]])


def rgb(colour):
    """'#rrggbb' as three numbers from 0 to 1."""
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def oklab(channels, vision="normal"):
    linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    seen = np.clip(linear @ VISIONS[vision].T, 0, 1)
    return 100 * np.cbrt(seen @ _TO_CONES.T) @ _TO_OKLAB.T


def distance(first, second, vision):
    return np.linalg.norm(oklab(first, vision) - oklab(second, vision), axis=-1)
