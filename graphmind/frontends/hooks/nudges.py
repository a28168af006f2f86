"""Holds the nudges: fixed hints that a hook gives the model, such as a reminder to store what it has learned.

The user's prompt decides which nudges are given, but a nudge never quotes the prompt.
"""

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
BRIEFING_FAILED = (
    "[graphmind] What earlier sessions stored cannot be read just now. `graphmind session brief` tries again."
)

# A prompt of this length probably holds pasted text.
LONG_PROMPT_CHARACTERS = 2000
# Users write their request before or after pasted text, so only this much at each end of a prompt is searched.
_END_CHARACTERS = 2000

# This matches phrases that mark something as worth remembering, such as "from now on" and "we decided".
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
    """Return the keys of the `NUDGES` that suit a prompt."""
    searched_text = prompt
    if len(prompt) >= 2 * _END_CHARACTERS:
        searched_text = f"{prompt[:_END_CHARACTERS]}\n{prompt[-_END_CHARACTERS:]}"
    names = []
    if re.search(_WORTH_KEEPING, re.sub(r"[ \t]+", " ", searched_text)):
        names.append("propose")
    if len(prompt) >= LONG_PROMPT_CHARACTERS:
        names.append("ingest")
    return names
