"""A batch of requests in; their replies, or the news that it was too large, out."""

from collections.abc import Sequence

import torch

from ...spec.calls import Reply, Request
from .digits import score
from .generation import generate
from .loaded_model import LocalModel
from .weights import LoadError, free_memory


class OutOfMemory(Exception):
    """The batch was too large."""


def reply_to(loaded: LocalModel, batch: Sequence[Request]) -> list[Reply]:
    try:
        with torch.inference_mode():
            return score(loaded, batch) if batch[0].digits else generate(loaded, batch)
    except (RuntimeError, MemoryError, ValueError, TypeError) as error:
        text = str(error).lower()
        if not (isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text):
            raise LoadError(f"the model failed: {error}") from None
    free_memory()  # only out here has the traceback let go of the batch's tensors
    raise OutOfMemory
