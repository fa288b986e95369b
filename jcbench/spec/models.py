"""A model as a study file describes it."""

import difflib
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from .hashing import digest
from .section import Section, as_list

LOCAL = "local/"
_NOT_PARAMS = {"api_key", "api_base", "base_url", "model", "messages", "stream", "n", "drop_params"}
_NOT_PARAMS |= {
    "num_retries",
    "max_retries",
    "timeout",
    "max_completion_tokens",
    "max_new_tokens",
    "custom_llm_provider",
}
_CREDENTIAL = re.compile(
    r"authorization|api.?key|access.?key|secret|password|credentials|(?:auth|session|ad).?token$", re.I
)
_USUAL = ("temperature", "max_tokens", "top_p", "top_k", "reasoning_effort", "response_format")
_LOCAL_ONLY = ("adapter", "trust_remote_code", "batch_size", "device", "dtype")


class Model(Section):
    model: str = Field(min_length=1)
    revision: str | None = None
    family: str | None = None
    base: str | None = None  # the name of the answerer that this one was tuned from
    system: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)

    api_base: Annotated[list[str], BeforeValidator(as_list)] = Field(default_factory=list)
    api_key_env: str | None = None
    concurrency: int = Field(default=8, ge=1)
    timeout: float = Field(default=600, gt=0)
    deadline: float = Field(default=1800, gt=0)  # seconds for all of a call's tries and waits
    requests_per_minute: float | None = Field(default=None, gt=0)
    tokens_per_minute: float | None = Field(default=None, gt=0)
    structured_output: bool | None = None  # None: where the provider is known to have it
    input_price: float | None = Field(default=None, ge=0)  # US dollars per million tokens
    output_price: float | None = Field(default=None, ge=0)

    adapter: str | None = None
    trust_remote_code: bool = False
    batch_size: int = Field(default=16, ge=1)
    device: str | None = None
    dtype: Literal["float32", "float16", "bfloat16"] | None = None
    scoring: Literal["text", "digits"] = "text"

    @field_validator("api_key_env")
    @classmethod
    def _a_name_not_a_key(cls, name: str | None) -> str | None:
        # The message must not repeat the value, which may be a key pasted by mistake.
        if name is not None and (not re.fullmatch(r"[A-Za-z_]\w*", name) or re.search(r"(?=\w*[a-z])\w{30}", name)):
            raise ValueError("give the name of an environment variable, such as MY_KEY, and not the key itself")
        return name

    @field_validator("api_base")
    @classmethod
    def _addresses(cls, addresses: list[str]) -> list[str]:
        if not all(re.match(r"https?://[^/\s]+", address) for address in addresses):
            raise ValueError("an address starts with http:// or https://")
        return [address.rstrip("/") for address in addresses]

    @field_validator("params")
    @classmethod
    def _settings(cls, params: dict[str, Any]) -> dict[str, Any]:
        for name in sorted(params.keys() & _NOT_PARAMS):
            way_out = "write max_tokens" if name.endswith("_tokens") else "jcbench sets it itself"
            way_out = {"api_key": "use api_key_env", "timeout": "put it beside params"}.get(name, way_out)
            raise ValueError(f"'{name}' cannot be set here: {way_out}")
        headers = [
            name for key in ("extra_headers", "headers") if isinstance(params.get(key), dict) for name in params[key]
        ]
        if secret := next(filter(_CREDENTIAL.search, [*params, *headers]), None):
            raise ValueError(f"'{secret}' would be stored with every call: use api_key_env or the environment")
        for name in params:  # servers take settings of their own, so only a near miss can be called a mistake
            if name not in _USUAL and (meant := difflib.get_close_matches(name, _USUAL, n=1, cutoff=0.88)):
                raise ValueError(f"unknown setting '{name}'; did you mean '{meant[0]}'?")
        limit = params.get("max_tokens", 1)
        if type(limit) is not int or not 0 < limit <= 10**8:
            raise ValueError("max_tokens must be a whole number from 1 to 100,000,000")
        for name in ("temperature", "top_p"):
            if type(params.get(name, 0)) not in (int, float) or params.get(name, 0) < 0:
                raise ValueError(f"{name} must be a number, zero or above")
        return params

    @model_validator(mode="after")
    def _fits_its_backend(self) -> Self:
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("give both input_price and output_price, or neither")
        if self.is_local:
            if self.api_base or self.api_key_env:
                raise ValueError(f"a '{LOCAL}' model has no api_base or api_key_env; for a server write 'openai/...'")
        elif self.scoring == "digits":
            raise ValueError(f"scoring = \"digits\" needs a '{LOCAL}' model")
        elif unused := [key for key in _LOCAL_ONLY if key in self.model_fields_set]:
            raise ValueError(f"'{unused[0]}' applies only to '{LOCAL}' models")
        return self

    @property
    def is_local(self) -> bool:
        return self.model.startswith(LOCAL)

    @property
    def max_tokens(self) -> int | None:
        """None leaves the limit to the provider."""
        return self.params.get("max_tokens", 1024 if self.is_local else None)

    @property
    def endpoints(self) -> list[str]:
        """Hashes of the addresses, which may hold credentials."""
        return sorted(digest(address) for address in self.api_base or ["default"])
