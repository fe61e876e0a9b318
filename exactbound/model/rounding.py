"""What reading floats changed, and how far that can have moved any value."""

import math
import sys
from dataclasses import dataclass

from gmpy2 import mpq

from exactbound.numbers.ratfunc import Number, RatFunc
from exactbound.numbers.rational import decimal


@dataclass(frozen=True)
class Rounding:
    """Upper bounds on the changes that rules 2 and 3 of docs/formats.md made."""

    probability: float = 0.0
    row: float = 0.0  # the sum of the changes in one row
    reward: float = 0.0
    reward_size: float | None = None  # the largest reward; None if that is symbolic

    def notice(self, gamma: Number, gamma_moved: float, reward_size: float | None) -> str | None:
        largest = max(self.probability, self.reward, gamma_moved)
        if not largest:
            return None
        changed = f"rounded numbers were read as exact ones (largest change {_up(largest)})"
        size = reward_size if self.reward_size is None else self.reward_size
        if size is None or size >= sys.float_info.max:
            return f"{changed}; with these rewards no bound on the effect is proved"
        # Let V be a value (optimal, or of a policy) of the model as read, so |V| <= size/(1 - γ).
        # The backup of the numbers as given moves V by at most `push + drift * |V|`, and contracts
        # by `γ + drift`. So its fixed point is within (push + drift * |V|)/(1 - γ - drift) of V.
        row, size = (mpq(math.nextafter(x, math.inf)) for x in (self.row, size))  # as they round
        push = mpq(self.reward) * (1 + row) + row * size
        drift = mpq(gamma_moved) * (1 + row) + row
        if isinstance(gamma, RatFunc):
            margin = f"1 − γ − {_up(drift)}"
            effect = f"{_up(push + drift * size)}/({margin})², while {margin} > 0"
        elif gamma + drift < 1:
            effect = _up((push + drift * size / (1 - gamma)) / (1 - gamma - drift))
        else:
            return f"{changed}; at this discount no bound on the effect is proved"
        return f"{changed}; no value moved by more than {effect}"


def _up(x: Number) -> str:
    return decimal(mpq(x), 2, "up")
