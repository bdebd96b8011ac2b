"""Providers' keys, which must reach no log, store or child process."""

import os
import re

SERVER_KEY = "SORRYLESS_API_KEY"
"""The variable with the key for a `--base-url` server, if that wants one."""

_VARIABLE = re.compile(r".*_API_KEY|ANTHROPIC_AUTH_TOKEN|OPENAI_ADMIN_KEY|AWS_BEARER_TOKEN_BEDROCK")
_URL_LOGIN = re.compile(r"(?<=://)[^/\s@]+@")

# Local servers take placeholders such as `none`, which are words of ordinary text too.
_SHORTEST_KEY = 8


def is_key(variable: str) -> bool:
    return _VARIABLE.fullmatch(variable) is not None


def scrubbed(text: str) -> str:
    """Text from outside, which may echo a key or a URL's password, made fit to keep."""
    for variable, value in os.environ.items():
        if is_key(variable) and len(value.strip()) >= _SHORTEST_KEY:
            text = text.replace(value.strip(), f"[{variable}]")
    return _URL_LOGIN.sub("", text).encode(errors="replace").decode()
