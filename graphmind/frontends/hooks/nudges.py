"""What a hook says in its own words. None of it repeats the user's text."""

from __future__ import annotations

import re

REMINDER = (
    "[graphmind] If you have made a decision, found a root cause or seen an attempt fail, store it now: `remember`."
)
NUDGES = {
    "propose": "[graphmind] This may be worth keeping for later sessions. If so, propose it as one short fact with no "
    "secrets: `call` with memory.propose, or `graphmind memory propose TEXT`.",
    "ingest": "[graphmind] If this long text will be needed again, ingest it without secrets: `call` with "
    "memory.ingest, or `graphmind memory ingest FILE`. memory.query then finds its passages.",
}
UNREADABLE = "[graphmind] What earlier sessions stored cannot be read just now. `graphmind session brief` tries again."

LONG_CHARACTERS = 2000

_WORTH_KEEPING = r"""(?ixm)
    (?<!\bi\ )(?<!\byou\ )(?<!n't\ )(?<!not\ ) \b(?:remember|memori[sz]e)
    (?:\ (?:this|that|it|to|we|the|our|always|never)\b|\s*[:,])
  | \b(?:don['’]?t|do\ not|never)\ forget\b | \bkeep\ (?:this\ |that\ )?in\ mind\b | \b(?:make\ a|take)\ note\b
  | \b(?:note|save|store|write)\ (?:this|that|it)\ (?:down|for\ later|(?:in|to)\ (?:your\ )?memory)\b
  | \bfrom\ now\ on\b | \bgoing\ forward\b | \bfor\ future\ (?:reference|sessions)\b | \broot\ cause\b
  | \bwe(?:['’]ve|\ have)?\ (?:decided|agreed)\b | \blessons?\ learn(?:ed|t)\b | ^[ \t]*(?:decision|convention|rule)\ ?:
  | (?:^|[.!]\ )[ \t]{0,8}(?:please\ )?(?:always|never)\ (?:use|run|call|commit|edit)\b
"""


def nudges_for(prompt: str) -> list[str]:
    """A request stands before a paste or after it, so the middle is not read."""
    ends = prompt if len(prompt) < 4000 else f"{prompt[:2000]}\n{prompt[-2000:]}"
    wanted = re.search(_WORTH_KEEPING, re.sub(r"[ \t]+", " ", ends)) is not None
    return ["propose"] * wanted + ["ingest"] * (len(prompt) >= LONG_CHARACTERS)
