"""What can be known of a hosted model without calling it: its provider, its key and the settings it takes."""

import os
import re
from datetime import date
from functools import cached_property, partial
from typing import Any

from ...errors import InputError
from ...readers.text_files import storable
from ...spec.calls import api_identity
from ...spec.families import known_family, maker_family
from ...spec.models import Model
from .lazy_litellm import litellm

_NO_KEY = "no-key-given"


class Endpoint:
    def __init__(self, name: str, model: Model) -> None:
        self.name, self.model = name, model

    @cached_property
    def _route(self) -> tuple[str, str]:
        """The model's id at its provider, and the provider."""
        try:
            return tuple(litellm().get_llm_provider(self.model.model)[:2])
        except litellm().BadRequestError:
            raise InputError(
                f"[models.{self.name}]: litellm knows no model '{self.model.model}'. Write the provider first, as "
                "in 'anthropic/...', 'gemini/...', 'openai/...' (also for a compatible server) or 'local/...'."
            ) from None

    @property
    def model_id(self) -> str:
        return self._route[0]

    @property
    def provider(self) -> str:
        return self._route[1]

    @cached_property
    def listing(self) -> dict[str, Any] | None:
        """The model's row in litellm's table. Looked up directly, since litellm prices unknown Claudes at zero."""
        model_id, provider = self._route
        rows = (litellm().model_cost.get(key) for key in (f"{provider}/{model_id}", model_id))
        return next((row for row in rows if row and row.get("litellm_provider", "").startswith(provider)), None)

    @cached_property
    def key(self) -> str | None:
        """None leaves litellm to read the provider's usual variable, which is never sent to an `api_base`."""
        if self.model.api_key_env:
            return os.environ.get(self.model.api_key_env, "").strip() or None
        if self.model.api_base:
            return _NO_KEY
        return os.environ.get(f"{self.provider.upper()}_API_KEY", "").strip() or None

    def identity(self) -> str:
        return api_identity("/".join(reversed(self._route)), self.model.revision)

    def family(self) -> str | None:
        """That of its name or else, where litellm lists it as the provider's own, of that provider."""
        maker = (self.listing or {}).get("litellm_provider", "") if not self.model.api_base else ""
        listed = None if maker == "databricks" else maker_family(re.sub(r"^vertex_ai-|_models$", "", maker))
        return known_family(self.model.model) or listed

    @property
    def needs_responses_api(self) -> bool:
        return self.model_id.startswith("responses/") or (self.listing or {}).get("mode") == "responses"

    def obstacles(self) -> list[str]:
        found = []
        if self.key is None:
            unset = [self.model.api_key_env] if self.model.api_key_env else self._unset_variables()
            if unset:
                found.append(f"its API key is missing: set the environment variable {' or '.join(unset)}")
        elif not self.key.isascii() or not self.key.isprintable():
            found.append("its API key holds a line break or a character that is not ASCII: copy it again")
        problems = (self._problem_with(name, value) for name, value in self.model.params.items())
        refused = [f"{problem}: remove it from params" for problem in problems if problem]
        return found + (refused or self._refused_together())

    def _refused_together(self) -> list[str]:
        """Settings that pass one by one may be refused together."""
        try:
            litellm().get_optional_params(model=self.model_id, custom_llm_provider=self.provider, **self.model.params)
        except Exception as error:
            cause = str(error).partition("To drop")[0][:300].strip()
            return [f"{self.model.model} does not accept these params together ({cause})"]
        return []

    @property
    def address(self) -> str | None:
        """Where live calls go, which litellm also reads from the environment."""
        names = (f"{self.provider.upper()}_{ending}" for ending in ("API_BASE", "BASE_URL"))
        return next(iter(self.model.api_base), None) or next(filter(None, map(os.environ.get, names)), None)

    def _problem_with(self, name: str, value: object) -> str | None:
        model_id, provider = self._route
        translate = partial(litellm().get_optional_params, model=model_id, custom_llm_provider=provider)
        try:
            sent = translate(**{name: value})
        except Exception:  # litellm raises many kinds for a value that it cannot translate
            return f"{self.model.model} does not accept {name} = {value}"
        unknown_to_gemini = provider in ("gemini", "vertex_ai") and name in sent and not self._gemini_sends(name)
        if unknown_to_gemini or (name == "response_format" and not sent.keys() - translate().keys() - {"json_mode"}):
            return f"{name} would not reach {self.model.model}"
        return None

    def _gemini_sends(self, name: str) -> bool:
        from litellm.types.llms.vertex_ai import GenerationConfig

        standard = litellm().get_supported_openai_params(*self._route)
        return name in (*standard, *GenerationConfig.__annotations__, "safety_settings", "cached_content")

    def _unset_variables(self) -> list[str]:
        variable = f"{self.provider.upper()}_API_KEY"
        if os.environ.get(variable, "set").strip() == "":
            return [variable]
        report = litellm().validate_environment(self.model.model)
        return [] if report["keys_in_environment"] else [key for key in report["missing_keys"] if "BASE" not in key]

    def cautions(self) -> list[str]:
        if self.model.api_base:
            return []
        if self.listing is None:
            return [f"litellm does not list {self.model.model}: check the spelling"]
        retired = self.listing.get("deprecation_date")
        if not retired:
            return []
        verb = "was retired" if retired <= date.today().isoformat() else "retires"
        successor = f"; its successor is {name}" if (name := self.listing.get("successor_model")) else ""
        return [f"{self.model.model} {verb} on {retired}{successor}"]

    def without_keys(self, text: str, in_reply: bool = False) -> str:
        """Servers echo keys. A dummy key such as "anything" is left in a reply, where it is just a word."""
        secrets = [self.key or "", *re.findall(r"://[^/@]*:([^/@]+)@", " ".join(self.model.api_base))]
        if self.key is None:
            secrets += [value.strip() for name, value in os.environ.items() if name.endswith(("_KEY", "_TOKEN"))]
        for secret in secrets:
            is_word = len(secret) < 16 and (secret.isalpha() or secret.isdigit())
            if len(secret) >= (8 if in_reply or is_word else 4) and secret != _NO_KEY and not (in_reply and is_word):
                text = text.replace(secret, "[key]")
        return storable(text)
