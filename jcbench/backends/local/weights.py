"""Getting a Hugging Face model and its tokenizer onto the best device."""

import gc
import logging
from typing import Any

import torch
import transformers

from ...spec.models import LOCAL, Model


class LoadError(Exception):
    """The model cannot be loaded or used; the message says why."""


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def free_memory() -> None:
    gc.collect()
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        torch.mps.empty_cache()


def quieten() -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)


def _source(model: Model) -> dict[str, Any]:
    quieten()
    return {
        "pretrained_model_name_or_path": model.model.removeprefix(LOCAL),
        "revision": model.revision,
        "trust_remote_code": model.trust_remote_code,  # never None, which would ask at the terminal
    }


def _explained(name: str, error: Exception) -> LoadError:
    if "trust_remote_code" in str(error):
        return LoadError(f"'{name}' runs code of its own. If you trust it, add trust_remote_code = true.")
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0]
    return LoadError(f"'{name}' cannot be loaded, from a folder or from the Hugging Face hub: {cause}")


def check_available(model: Model) -> None:
    """Reads only the small configuration files."""
    name = model.model.removeprefix(LOCAL)
    try:
        if model.device:
            torch.empty(0, device=model.device)
    except (RuntimeError, AssertionError):
        raise LoadError(f"there is no device '{model.device}' here. Leave device out to have one chosen.") from None
    try:
        transformers.AutoConfig.from_pretrained(**_source(model))
        if model.adapter:
            import peft

            name = model.adapter
            peft.PeftConfig.from_pretrained(name)
    except Exception as error:  # the hub client, transformers and peft each raise their own kinds
        raise _explained(name, error) from None


def load(model: Model) -> tuple[Any, Any]:
    """The network, ready for inference, and its tokenizer."""
    source, device = _source(model), model.device or best_device()
    try:
        config = transformers.AutoConfig.from_pretrained(**source)
        kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        # Most processors emulate half precision slowly.
        dtype = getattr(torch, model.dtype) if model.dtype else torch.float32 if device == "cpu" else "auto"
        # "auto" spreads a model that is too large for one GPU over all of them.
        network = kind.from_pretrained(**source, dtype=dtype, device_map="auto" if device == "cuda" else device)
        if model.adapter:
            import peft

            network = peft.PeftModel.from_pretrained(network, model.adapter).get_base_model()
        tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    except Exception as error:
        raise _explained(model.model.removeprefix(LOCAL), error) from None
    return network.eval(), tokenizer
