"""litellm, loaded on first use and kept to the hosts that a study names."""

import logging
import os
import warnings
from functools import cache
from typing import Any


@cache
def litellm() -> Any:
    # Left alone, litellm would read a .env file and fetch tables from hosts that the study does not name.
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_OFFLINE_MODE", "true")
    import litellm as library

    library.suppress_debug_info = True
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")  # about litellm's own types
    for name in ("LiteLLM", "LiteLLM Router"):  # their messages can quote a server that echoes the key
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return library
