"""What a local model's own files say of its family. Only files that are on disk already are read."""

import json
import re
from pathlib import Path
from typing import Any

from ...spec.families import design_family, known_family
from ...spec.models import LOCAL, Model


def recorded_family(model: Model) -> str | None:
    """That of the base in its model card, or else of its name, of the weights that it was saved from, or its design."""
    name = model.model.removeprefix(LOCAL)
    header = _text(name, "README.md", model.revision).removeprefix("---").partition("\n---")[0]
    base = re.search(r"(?m)^base_model:[\s\-\[\"']*([\w./-]+)", header)
    config, adapter = (_object(_text(name, f"{kind}.json", model.revision)) for kind in ("config", "adapter_config"))
    names = base and base[1], adapter.get("base_model_name_or_path"), name, config.get("_name_or_path")
    families = (known_family(one) for one in names if isinstance(one, str))
    return next(filter(None, families), None) or design_family(str(config.get("model_type")))


def _text(name: str, file: str, revision: str | None) -> str:
    try:
        if Path(name).is_dir():
            return Path(name, file).read_text(encoding="utf-8")
        from huggingface_hub import try_to_load_from_cache

        cached = try_to_load_from_cache(name, file, revision=revision)
        return Path(cached).read_text(encoding="utf-8") if isinstance(cached, str) else ""
    except (OSError, ValueError, ImportError):
        return ""


def _object(text: str) -> dict[str, Any]:
    try:
        return found if isinstance(found := json.loads(text), dict) else {}
    except ValueError:
        return {}
