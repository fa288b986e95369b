from ...spec.dataset import Dataset
from ..options import Options
from ..result import Result


def position(dataset: Dataset, options: Options) -> Result:
    raise NotImplementedError


def leaderboard(dataset: Dataset, options: Options) -> Result:
    raise NotImplementedError


def self_preference(
    dataset: Dataset, options: Options, judge: str | None, placebos: bool, margin: float | None
) -> Result:
    raise NotImplementedError
