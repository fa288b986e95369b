"""Can a judge judge at all? The study is in `study`, which needs the notes that every study shares."""

from .telling import control_notes

__all__ = ["control_notes"]
