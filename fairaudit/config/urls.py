"""Connection URLs. Their credentials come from the environment, and are kept out of all that is shown or stored."""

import os
import re
from urllib.parse import quote, unquote

from fairaudit.errors import FairauditError

HIDDEN = "***"
_SCHEME = r"[A-Za-z][A-Za-z0-9+.:-]+://"
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SECRET_SETTING = re.compile(r"[?&;][\w.-]*(?:pass|pwd|secret|token|key|credential|sig)[\w.-]*=([^&;]*)", re.IGNORECASE)
# Drivers read these by themselves.
_DRIVER_VARIABLES = ("PGUSER", "PGPASSWORD", "MYSQL_PWD")


def is_url(location: object) -> bool:
    """Whether a location is a URL, or a ${NAME} that stands for one."""
    return isinstance(location, str) and bool(re.match(_SCHEME, location) or _VARIABLE.fullmatch(location))


def _login(url: str) -> tuple[str, str]:
    """The user and the password. All up to the last @ counts, since people leave a password's marks unescaped."""
    user, _, password = url.partition("://")[2].rpartition("@")[0].partition(":")
    return user, password


def has_written_secret(url: str) -> bool:
    """Whether a URL spells out a password or token, and does not take it from the environment."""
    return any(_VARIABLE.sub("", secret) for secret in (_login(url)[1], *_SECRET_SETTING.findall(url)))


def without_credentials(url: str) -> str:
    """Cut a URL down to what may be shown: the scheme, host and database."""
    scheme, mark, rest = url.partition("://")
    if not mark:
        return url if _VARIABLE.fullmatch(url) else HIDDEN
    if "@" in rest.partition("?")[2]:
        return scheme + mark  # There is no telling where the password ends.
    return scheme + mark + re.split("[?;#]", rest.rpartition("@")[2])[0]


def filled_in(url: str) -> str:
    """Replace each ${NAME} in a URL from the environment. One that stands for a user or a password is escaped."""

    def value(found: re.Match[str]) -> str:
        if not (text := os.environ.get(found[1], "")):
            raise FairauditError(f"The environment variable {found[1]} is not set.", "Set it; the URL names it.")
        is_setting = url[: found.start()].endswith("=")
        return quote(text, safe="") if is_setting or "@" in url[found.end() :] else text.strip()

    return _VARIABLE.sub(value, url)


def scrubbed(message: str, url: str) -> str:
    """A driver's message without anything of the URL's credentials. `url` is filled in."""
    user, password = _login(url)
    written = [password, *_SECRET_SETTING.findall(url), user, *re.findall(r"[?&;]user\w*=([^&;]*)", url)]
    secrets = {*written, *map(unquote, written), *(os.environ.get(name, "") for name in _DRIVER_VARIABLES)}
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", HIDDEN, message)
    return message
