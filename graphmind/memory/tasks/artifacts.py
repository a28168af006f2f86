"""What an artifact says. Its fields are the truth; its text is made from them, to be read and searched."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from graphmind.memory.tasks import model as tasks
from graphmind.render.budget import as_json
from graphmind.render.untrusted import one_line

# The fields that hold sentences, in the order in which they are told, each with its label.
PROSE = {
    "goal": "Goal",
    "summary": "Summary",
    "why_chosen": "Why",
    "alternatives": "Not chosen",
    "motivation": "Motivation",
    "hypothesis": "Hypothesis",
    "scientific_question": "Question",
    "method_summary": "Method",
    "requested_action": "Asked for",
    "what_worked": "Worked",
    "what_failed": "Failed",
    "failed_attempts": "Failed attempt",
    "blockers": "Blocked by",
    "validation": "Checked",
    "uncertainty": "Unsure",
    "notes": "Notes",
    "next_step": "Next",
    "followups": "Follow up",
    "expected_outputs": "Expected",
}
_DATA = {
    "tool_name": "Tool",
    "command": "Command",
    "parameters": "Parameters",
    "inputs": "Input",
    "outputs": "Output",
    "metric_name": "Metric",
    "metric_value": "Value",
    "metrics": "Metrics",
    "confidence": "Confidence",
    "dataset_refs": "Data",
    "entity_refs": "About",
}


def values_of(fields: Mapping[str, Any], name: str) -> list[Any]:
    """A field as a list, whether it holds many values, one or none."""
    value = fields.get(name)
    return [] if value is None else value if isinstance(value, list) else [value]


def prose_of(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each sentence with the name of its field."""
    return ((name, str(value)) for name in PROSE for value in values_of(fields, name))


def text_of(kind: str, fields: Mapping[str, Any]) -> str:
    """The first line stands alone, since it is all that shows beside the code."""
    title, leads = _opening(kind, fields)
    told = {name: [_said(name, it) for it in values_of(fields, name)] for name in PROSE | _DATA}
    if told["metric_name"] and told["metric_value"]:
        told["metric_name"][0] += f" = {told['metric_value'].pop()}"
    lead = next((name for name in (*leads, *told) if told[name]), None)
    first = told[lead].pop(0) if lead else ""
    if lead and lead not in leads:
        first = f"{(PROSE | _DATA)[lead].lower()}: {first}"
    rest = [f"{label}: {value}" for name, label in (PROSE | _DATA).items() for value in told[name]]
    return "\n".join([f"{one_line(title)}: {first}".removesuffix(": "), *rest])


def _opening(kind: str, fields: Mapping[str, Any]) -> tuple[str, tuple[str, ...]]:
    """How the first line starts, and the fields that may finish it."""
    verdict = {True: ", supports", False: ", refutes", None: ""}[fields.get("supports_claim")]
    run = ("command", "tool_name", "summary")
    match kind:
        case tasks.START:
            return "Task", ("goal", "summary")
        case tasks.FINISH:
            return f"Task {fields.get('status', 'finished')}", ("goal", "summary")
        case tasks.RUN_START:
            return "Run started", run
        case tasks.RUN_FINISH:
            return f"Run {fields.get('status', 'finished')}", (*run, "notes")
        case tasks.EVIDENCE:
            return f"Evidence ({fields.get('evidence_kind', 'other')}{verdict})", ("summary", "metric_name")
        case tasks.DECISION:
            return "Decided", ("summary", "why_chosen")
    return kind.removeprefix("task_").capitalize() + verdict, ("summary",)


def _said(name: str, value: Any) -> str:
    if name.endswith("_refs") and isinstance(value, dict):
        return " ".join(map(str, value.values()))
    return value.strip() if isinstance(value, str) else as_json(value)
