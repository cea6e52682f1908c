"""The free motion of a damped spring, x'' + 2 decay x' + frequency^2 x = 0, in closed form."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ....geometry.arrays import Array


@dataclass(frozen=True)
class Spring:
    """A damped harmonic oscillator."""

    frequency: float  # radians a second, without damping
    decay: float  # 1/s; critical where it equals the frequency

    def settling_time(self, share: float) -> float:
        """Seconds after which no more than about this share is left of a release from rest."""
        frequency, decay = self.frequency, self.decay
        beat = math.sqrt(abs((frequency - decay) * (frequency + decay)))
        slowest = decay if decay < frequency else frequency**2 / (decay + beat)
        # Near critical damping, the envelope has the further factor 1 + decay t.
        further = min(max(frequency, decay) / (beat or 1e-300), 1 - 1.3 * math.log(share))
        return math.log(max(further, 1.0) / share) / slowest

    def transition(self, times: Array) -> Array:
        """(2, 2, n): the matrices that take (x, x') at time 0 to (x, x') at these times."""
        frequency, decay = self.frequency, self.decay
        beat = math.sqrt(abs((frequency - decay) * (frequency + decay)))
        if decay < frequency:
            envelope = np.exp(-decay * times)
            even, odd = envelope * np.cos(beat * times), envelope * np.sin(beat * times) / beat
        else:
            # cosh and sinh about the slower root, which neither overflows nor cancels.
            envelope = np.exp(-(frequency**2) / (decay + beat) * times)
            odd = envelope * (-np.expm1(-2 * beat * times) / (2 * beat) if beat else times)
            even = envelope - beat * odd
        return np.array([[even + decay * odd, odd], [-(frequency**2) * odd, even - decay * odd]])

    def released(self, x: Array | float, rate: Array | float, times: Array) -> tuple[Array, Array]:
        """x and x' at these times, from their values at time 0."""
        (a, b), (c, d) = self.transition(times)
        return a * x + b * rate, c * x + d * rate

    def acceleration(self, x: Array, rate: Array) -> Array:
        return -2 * self.decay * rate - self.frequency**2 * x
