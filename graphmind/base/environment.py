"""Lists the environment variables that change what graphmind does.

Some agents and editors filter the environment of an MCP server, and `graphmind install` tells them to pass these
variables on. The background worker answers a command only if the worker and the command have the same values for them.
Every command loads this module, so it imports only `os`.
"""

from __future__ import annotations

import os

_OWN_SETTINGS = (
    *("WORKSPACE", "TENANT", "PROJECT", "SHARED_TENANT", "AUTHOR", "PALACE", "CAPTURE", "BACKUPS"),
    *("NUDGE_EVERY", "SESSION_TOKENS", "CONSOLIDATOR", "EMBED", "EMBED_MODEL", "EMBED_URL", "EMBED_KEY"),
    *("JOBS", "LOCK_TIMEOUT", "WATCH", "DEBUG"),
)
_FOLDERS = ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")
# These variables affect which files git ignores.
_GIT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
_MODELS = ("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT", "HF_TOKEN", "OPENAI_API_KEY", "OPENAI_BASE_URL")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_NETWORK = (*_PROXIES, *(name.lower() for name in _PROXIES), "SSL_CERT_FILE", "SSL_CERT_DIR")

VARIABLES = (*(f"GRAPHMIND_{name}" for name in _OWN_SETTINGS), *_FOLDERS, *_GIT, *_MODELS, *_NETWORK)


def drop_unset_references() -> None:
    """Remove variables whose value is empty or an unexpanded `${NAME}`.

    Agents and editors pass such a value when they are told to pass on a variable that is not set.
    """
    for name in VARIABLES:
        if os.environ.get(name) in ("", f"${{{name}}}", f"${{env:{name}}}"):
            del os.environ[name]
