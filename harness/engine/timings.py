"""From the first moments of a run to the time of all of it."""

from typing import NamedTuple

import numpy as np

_GENERATIONS_TO_DOUBLE = 100
"""Growing genomes cost their first generation's time again every 20 to 220 generations, in the
built-in encodings. No short sample shows it."""
_BATCHES_FOR_A_TREND = 12
_CLEAR_RISE = 1.25


class Mark(NamedTuple):
    """A run's totals so far."""

    evaluations: int
    seconds: float
    breeding: float
    """The seconds that were the encoding's."""


class Timing(NamedTuple):
    marks: list[Mark]
    """Once the run is built, and after each batch."""
    ending: float
    """The seconds of the final test."""
    grows: bool
    """Its genomes may change in size."""
    has_ended: bool = False
    computing: float = 1.0
    """The share of the time that needs a core."""
    scoring: float = 0.0
    """If only a part of the first batch was scored, the seconds of one network."""

    def evolving(self, population: int, generations: int) -> float:
        """The seconds of a whole run, but for its ending.

        The task goes on at the pace of the sample's second half, and the encoding slows from it.
        """
        middle, last = self.marks[(len(self.marks) - 1) // 2], self.marks[-1]
        left = population * generations - last.evaluations
        if self.has_ended or left <= 0 or last.evaluations == middle.evaluations:
            return last.seconds
        evaluations, seconds, breeding = np.subtract(last, middle)
        centre = last.evaluations - evaluations / 2
        usual = breeding / evaluations / (_GENERATIONS_TO_DOUBLE * population + centre)
        slowing = max(usual * self.grows, self._trend()) * (evaluations + left) / 2
        return float(last.seconds + left * (seconds / evaluations + slowing))

    def _trend(self) -> float:
        """How the encoding's seconds for an evaluation rise with each, if they clearly do."""
        if len(self.marks) <= _BATCHES_FOR_A_TREND:
            return 0.0
        evaluations, _, breeding = np.transpose(self.marks)
        thirds = np.array_split(np.diff(breeding) / np.diff(evaluations), 3)
        first, second, third = (float(np.median(paces)) for paces in thirds)
        is_clear = second > _CLEAR_RISE * first and third > _CLEAR_RISE * second
        return float((third - second) / (evaluations[-1] / 3)) if is_clear else 0.0
