"""Problems and notes, gathered so that one pass reports them all."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from atlasmith.errors import InputError


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    """These stop the run."""
    notes: list[str] = field(default_factory=list)
    """These need a look."""

    @contextmanager
    def collect(self) -> Iterator[None]:
        """Record an InputError, and go on after the block."""
        try:
            yield
        except InputError as error:
            self.problems.extend(error.problems)

    def report(self, log: logging.Logger) -> None:
        """Warn of the notes, then raise the problems if there are any."""
        for note in dict.fromkeys(self.notes):
            log.warning("%s", note)
        if self.problems:
            raise InputError(*dict.fromkeys(self.problems))
