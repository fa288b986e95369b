"""Which failed API calls are worth another try, and when.

An error is litellm's or an SDK's. None stands for a reply that arrived with nothing in it.
"""

import random
import re
import time
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

TRIES = 5
TRIES_WHEN_LIMITED = 12  # a rate limit costs nothing, and may last a minute
FIRST_WAIT = 0.5  # seconds; doubles with each try
LONGEST_BACKOFF = 30.0

_POLICY = re.compile(
    r"content.?(?:policy|filter|management|exists risk|moderation)|flagged (?:by|as|for)|data.?inspection.?failed"
    r"|(?:inappropriate|sensitive) content|considered high risk|敏感内容",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(
    r"credit balance is too low|insufficient[_ ](?:quota|balance|credit|funds)"
    r"|exceeded your current quota, please check"
    r"|no credits? (?:remaining|left)|billing[_ ](?:error|hard[_ ]limit|not[_ ]active)|exceeded_current_quota"
    r"|credits? (?:are |is )?(?:depleted|exhausted)|reached your specified (?:\w+ )?API usage limits",
    re.IGNORECASE,
)
# Gemini words its limit per minute as OpenAI words an empty account, and gives the wait in the body.
_GEMINI_LIMIT = re.compile(r"RESOURCE_EXHAUSTED|ai\.google\.dev|retryDelay|[Pp]lease retry in")
_WAIT_IN_BODY = re.compile(r"(?:retryDelay\W+|retry in )(\d+(?:\.\d+)?)s")
_WRONG_KEY = re.compile(r"API key not valid|API_KEY_INVALID")  # Gemini says so with a 400
_SETTING = re.compile(
    r"unsupported|not supported|does not support|(?:unknown|unrecogni[sz]ed|invalid|extra) (?:\w+ )?"
    r"(?:param|argument|field)|extra inputs|unknown name|temperature|top_p|max_(?:completion_)?tokens|reasoning_effort",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(r"ContextWindow|context (?:length|window|limit)|prompt is too long", re.IGNORECASE)
_SCHEMA = re.compile(r"response_?format|schema|structured.?output|output_(?:format|config)|grammar", re.IGNORECASE)
_AFTER_WORK = re.compile(r"^5[02]4 |json|payload|decod|time.?out|timed out", re.IGNORECASE)
_NEVER_ARRIVED = re.compile(r"Cannot connect|Connect call failed|No deployments available")


def _status(error: Exception | None) -> int:
    status = getattr(error, "status_code", None)
    return status if isinstance(status, int) else 500


def is_refusal(error: Exception) -> bool:
    """Some providers answer with an error where others send a refusal."""
    text = f"{type(error)} {_said(error)}"
    # A 403 about a content filter is a proxy's, unless it is a provider's moderation that flagged the input.
    return (_status(error) == 400 or (_status(error) == 403 and "flagged" in text)) and mentions_policy(text)


def mentions_policy(message: str) -> bool:
    return bool(_POLICY.search(message))


def _said(error: Exception | None) -> str:
    """The message leaves out the error's type and code, which the body has."""
    return f"{error} {getattr(error, 'body', None) or ''}"


def mentions_no_credit(message: str) -> bool:
    return bool(_NO_CREDIT.search(message))


def _has_no_credit(error: Exception | None) -> bool:
    text = _said(error)
    passing = _GEMINI_LIMIT.search(text) or _retry_after(error) > 0
    return mentions_no_credit(text) and (not passing or "insufficient_quota" in text or "depleted" in text)


def is_rate_limit(error: Exception | None) -> bool:
    return _status(error) == 429 and not _has_no_credit(error)


def is_too_long(error: Exception | None) -> bool:
    return bool(_TOO_LONG.search(f"{type(error)} {error}"))


def is_about_schema(error: Exception | None) -> bool:
    return _status(error) in (400, 422) and mentions_schema(str(error))


def mentions_schema(message: str | None) -> bool:
    return bool(message and _SCHEMA.search(message))


def is_fatal(error: Exception | None, ever_worked: bool = False) -> bool:
    """A wrong key, an unknown model, an empty account or a refused setting fails every call alike."""
    status, text = _status(error), str(error)
    if status in (401, 402) or _has_no_credit(error) or _WRONG_KEY.search(text):
        return True
    setting = status == 400 and _SETTING.search(text) and not is_too_long(error)
    return not ever_worked and (status in (403, 404) or bool(setting))


def is_unbilled(error: Exception) -> bool:
    """A timeout, a cut connection or a garbled reply may have been billed. A server's own error has not."""
    status = _status(error)
    answered = bool(_headers(error)) and status >= 500 and not _AFTER_WORK.search(f"{status} {error}")
    return answered or (400 <= status < 500 and status not in (408, 422)) or bool(_NEVER_ARRIVED.search(str(error)))


class Attempts:
    """One call's tries, all within one deadline, which runs from the first. Being `patient`, only that ends them."""

    def __init__(self, deadline: float, patient: bool = False) -> None:
        self._deadline, self._patient, self._failed, self._limited = deadline, patient, 0, 0
        self._first: float | None = None

    def time_left(self) -> float:
        self._first = self._first or time.monotonic()
        return self._first + self._deadline - time.monotonic()

    def wait_after(self, error: Exception | None) -> float | None:
        """Seconds until the next try; None if there should be none."""
        status, limited = _status(error), is_rate_limit(error)
        self._failed, self._limited = self._failed + (not limited), self._limited + limited
        hopeless = is_fatal(error, ever_worked=True) or (400 <= status < 500 and status not in (408, 409, 422, 429))
        if hopeless or (not self._patient and (self._failed >= TRIES or self._limited >= TRIES_WHEN_LIMITED)):
            return None
        backoff = min(LONGEST_BACKOFF, FIRST_WAIT * 2 ** ((self._limited if limited else self._failed) - 1))
        asked = _retry_after(error)
        wait = asked + FIRST_WAIT * random.random() if asked > 0 else backoff * random.uniform(0.5, 1.0)
        return wait if wait < self.time_left() else None


def _headers(error: Exception | None) -> dict[str, str]:
    headers = getattr(error, "litellm_response_headers", None) or {}
    return {name.lower(): str(value) for name, value in dict(headers).items()}


def _retry_after(error: Exception | None) -> float:
    headers = _headers(error) or {key.lower(): value for key, value in _sdk_headers(error).items()}
    in_body = _WAIT_IN_BODY.search(str(error))
    from_router = str(getattr(error, "cooldown_time", 0))
    value = headers.get("retry-after") or (in_body[1] if in_body else from_router)
    if re.fullmatch(r"\d+(?:\.\d+)?", milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    try:
        return float(value)
    except ValueError:
        try:
            return (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds()
        except (ValueError, TypeError):
            return 0.0


def _sdk_headers(error: Exception | None) -> dict[str, str]:
    return dict(getattr(getattr(error, "response", None), "headers", None) or {})
