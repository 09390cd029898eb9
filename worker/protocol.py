"""The JSON lines that client and server exchange.

The client sends one `request`. The server answers with progress events, then one of
`result`, `error` (the user can fix it) or `failure` (a fault of ours, with its
traceback). `scratch` names a folder for the client to remove if the server dies, and
`unreadable` a file that caused an error and that the client might convert.

The dock sends calls, each with a number in `call`, and gets `reply` messages with that
number. Its worker asks for imagery with `render`, and is answered with `rendered`.
"""

from __future__ import annotations

import json
from typing import Any

from ..errors import UserError

VERSION = 1


def encode(kind: str, value: Any) -> str:
    """Return a message as one line. Paths become text."""
    return json.dumps({"version": VERSION, "kind": kind, "value": value}, default=str) + "\n"


def decode(line: str) -> tuple[str, Any]:
    """Return a line's kind and value."""
    message = json.loads(line)
    if message["version"] != VERSION:
        raise UserError("HabiTrace was updated while QGIS was open. Restart QGIS.")
    return message["kind"], message["value"]
