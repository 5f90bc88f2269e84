"""What a crawl has seen of a host or of a group of links, and what it expects of their other pages."""

import math
from dataclasses import dataclass

_FULL_REVELATION_BITS = 7  # a page that names 128 new pages has revealed all that can be hoped for
_MIN_RECENCY = 0.4  # of the last visit in the average, since a group's listings run dry
_MIN_USEFUL_REVELATION = 0.3  # about three titles


@dataclass(slots=True)
class VisitStats:
    """The counts of one host, or of one group of links."""

    links: int = 0  # distinct URLs known
    visits: int = 0
    gain: float = 0.0  # the best new passage's score, summed over visits
    losses: int = 0  # visits that met an error, a wall or a copy
    walls: int = 0
    duplicates_in_a_row: int = 0
    prior: float = 0.0  # of a host: how relevant the link was that led to it
    revealed: float = 0.0  # the moving average of its visits' `revelation`

    def note_visit(self, *, gain: float, revealed: float, loss: bool, wall: bool) -> None:
        """Count a visit. A copy that still named several new pages is no loss."""
        self.visits += 1
        self.gain += gain
        self.losses += loss and revealed < _MIN_USEFUL_REVELATION
        self.walls += wall
        self.revealed += max(1 / self.visits, _MIN_RECENCY) * (revealed - self.revealed)

    @property
    def popularity(self) -> float:
        """0 to 1: the number of its links, in powers of two up to 1,024."""
        return min(self.links.bit_length(), 11) / 11

    @property
    def loss_rate(self) -> float:
        return self.losses / (self.visits + 1)

    def expected_gain(self, prior: float = 0.0) -> float:
        """Return the mean gain of its visits, with `prior` counted as one of them."""
        return (self.gain + prior) / (self.visits + 1)

    def expected_revelation(self, prior: float) -> float:
        """Return the mean revelation of its visits, with `prior` counted as one of them."""
        return (self.revealed * self.visits + prior) / (self.visits + 1)


def revelation(new_titles: float) -> float:
    """Return 0 to 1 for a page that told what so many other pages are about, on a logarithmic scale."""
    return min(math.log2(1 + new_titles) / _FULL_REVELATION_BITS, 1.0)
