"""Builds the text of an artifact, which is one recorded step of a task.

The artifact's fields hold the data, and the text is what is read and searched.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from graphmind.memory.tasks import model as tasks
from graphmind.render.budget import as_json
from graphmind.render.untrusted import one_line

# These are the fields that hold sentences, in the order in which they are shown, each with its label.
_PROSE_LABELS = {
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
_DATA_LABELS = {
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
_LABELS = _PROSE_LABELS | _DATA_LABELS


def field_values(fields: Mapping[str, Any], name: str) -> list[Any]:
    """Return a field as a list, whether it holds many values, one or none."""
    value = fields.get(name)
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def prose_fields(fields: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield the field name and the text of each piece of prose in an artifact."""
    return ((name, str(value)) for name in _PROSE_LABELS for value in field_values(fields, name))


def artifact_text(kind: str, fields: Mapping[str, Any]) -> str:
    """Return an artifact's text. The first line must make sense alone, because only that line is shown beside code."""
    title, headline_fields = _title(kind, fields)
    values = {name: [_value_text(name, value) for value in field_values(fields, name)] for name in _LABELS}
    if values["metric_name"] and values["metric_value"]:
        values["metric_name"][0] += f" = {values['metric_value'].pop()}"
    headline = ""
    if field := next((name for name in (*headline_fields, *values) if values[name]), None):
        headline = values[field].pop(0)
        if field not in headline_fields:
            headline = f"{_LABELS[field].lower()}: {headline}"
    rest = [f"{label}: {value}" for name, label in _LABELS.items() for value in values[name]]
    return "\n".join([f"{one_line(title)}: {headline}".removesuffix(": "), *rest])


def _title(kind: str, fields: Mapping[str, Any]) -> tuple[str, tuple[str, ...]]:
    """Return the title that starts an artifact's first line, and the fields that may follow the title, best first."""
    verdict = {True: ", supports", False: ", refutes", None: ""}[fields.get("supports_claim")]
    run_fields = ("command", "tool_name", "summary")
    match kind:
        case tasks.START:
            return "Task", ("goal", "summary")
        case tasks.FINISH:
            return f"Task {fields.get('status', 'finished')}", ("goal", "summary")
        case tasks.RUN_START:
            return "Run started", run_fields
        case tasks.RUN_FINISH:
            return f"Run {fields.get('status', 'finished')}", (*run_fields, "notes")
        case tasks.EVIDENCE:
            return f"Evidence ({fields.get('evidence_kind', 'other')}{verdict})", ("summary", "metric_name")
        case tasks.DECISION:
            return "Decided", ("summary", "why_chosen")
    return kind.removeprefix("task_").capitalize() + verdict, ("summary",)


def _value_text(name: str, value: Any) -> str:
    if name.endswith("_refs") and isinstance(value, dict):
        return " ".join(map(str, value.values()))
    return value.strip() if isinstance(value, str) else as_json(value)
