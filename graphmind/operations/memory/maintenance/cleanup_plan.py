"""What could be cleaned up, as commands for a person to approve."""

from __future__ import annotations

import re
import shlex
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.formats.files import output_path
from graphmind.memory.maintenance import lessons, retention
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.records import Record, now_ms
from graphmind.memory.text.duplicates import MIN_WORD_SHARE
from graphmind.operations.memory.maintenance.audit import Survey, alias_groups, by_project, shape_of
from graphmind.operations.memory.maintenance.common import (
    Age,
    Days,
    ProjectDir,
    amount,
    check_project_dir,
    grace_ms,
    markdown,
    saved,
    scoped,
    tenants_for,
)
from graphmind.operations.memory.maintenance.counterfactual import QUERIES
from graphmind.operations.memory.maintenance.purge import MAX_PURGED
from graphmind.operations.registry import MAX_COUNT, about, operation
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line
from graphmind.state.workspace_root import FOLDER

IDLE_DAYS = 180
_SCRATCH = re.compile(r"(?:^|[\W_])(?:te?mp|tests?|smoke|scratch|bench|demo)(?:$|[\W_\d])", re.IGNORECASE)


class CleanupPlan(Survey, kw_only=True):
    archive_dir: Annotated[str, about(f"Where the commands put archives; by default {FOLDER}/archives.")] = ""
    older_than_days: Days = 30
    older_than: Age | None = None
    candidate_limit: Annotated[int, about("Records in one purge, up to 10,000.", ge=1, le=MAX_COUNT)] = 1000
    project_dir: ProjectDir | None = None


class Approval(TypedDict):
    approval_id: str  # The same in every plan.
    action: str
    tenant_id: str
    project_id: str | None
    reason: str
    command_preview: str  # It changes no record.
    destructive_command_preview: NotRequired[str]
    verification_command_preview: NotRequired[str]
    batch: NotRequired[int]
    estimated_batches: NotRequired[int]


class Check(TypedDict):
    command: str
    pass_criteria: str


class Plan(Paged):
    totals: dict[str, int]
    approval_summary: dict[str, int]  # How many items have each action.
    approval_items: list[Approval]
    post_cleanup_verification: list[Check]


class _Planner:
    def __init__(self, context: Context, request: CleanupPlan) -> None:
        self.request, self.now, self.root = request, now_ms(), context.root
        self.folder = (
            output_path(context, request.archive_dir)
            if request.archive_dir
            else context.index_manager.database.home / "archives"
        )
        self.cutoff = self.now - grace_ms(request.older_than_days, request.older_than)
        self.age = f"--older-than={request.older_than or f'{max(request.older_than_days, 1)}d'}"
        self.totals: Counter[str] = Counter(hidden_purge_candidates=0, estimated_purge_payload_bytes=0)

    def command(self, *words: str, tenant: str | None = None, project: str | None = None) -> str:
        scope = {"tenant-id": tenant, "project-id": project}
        flags = [f"--{name}={value}" for name, value in scope.items() if value is not None]
        return shlex.join(["graphmind", "-C", str(self.root), *words, *flags])

    def item(self, action: str, tenant: str, project: str | None, reason: str, *words: str, batch: int = 0) -> Approval:
        return {
            "approval_id": f"{action}-{zlib.crc32(repr((tenant, project, batch)).encode()):08x}",
            "action": action,
            "tenant_id": tenant,
            "project_id": project,
            "reason": reason,
            "command_preview": self.command(*words, tenant=tenant, project=project),
        }

    def file(self, tenant: str, project: str | None, ending: str) -> str:
        """Named by a hash, since a tenant's name could be a path."""
        when = time.strftime("%Y%m%d-%H%M%S", time.gmtime(self.now / 1000)) + f"{self.now % 1000:03}"
        return str(self.folder / f"{when}-{zlib.crc32(repr((tenant, project)).encode()):08x}{ending}")

    def tenant(self, tenant: str, records: list[Record]) -> Iterator[Approval]:
        project, projects = self.request.project_id, by_project(records)
        yield from self.purges(tenant, records)
        if drafts := lessons.drafts((it for it in records if lessons.may_merge(it, self.now)), MIN_WORD_SHARE):
            merged = sum(len(it.sources) for it in drafts)
            reason = f"{pluralize(merged, 'note')} could be {pluralize(len(drafts), 'lesson')}"
            words = ("memory", "consolidate", "--force", "--consolidator=builtin")
            item = self.item("review_duplicates", tenant, project, reason, *words, "--dry-run")
            yield {**item, "destructive_command_preview": self.command(*words, tenant=tenant, project=project)}
        shape = shape_of(records, self.now)
        if count := shape["unbounded_progress_older_30d"]:
            reason = f"{pluralize(count, 'progress note')} over 30 days old with no expiry: see `memory set-expiry`"
            listing = ("memory", "list", "--tag=kind:progress")
            yield self.item("review_legacy_progress_retention", tenant, project, reason, *listing)
        if count := max(shape["generated_digest_chunks"], shape["generated_wrapper_chunks"]):
            reason = f"{pluralize(count, 'generated digest')} from memd, which graphmind works out afresh"
            yield self.item("review_generated_noise", tenant, project, reason, "memory", "dream")
        if (count := shape["unscoped_chunks"]) and len(projects) > 1:
            reason = f"{pluralize(count, 'record')} in no project, which a search of one project misses"
            yield self.item("review_missing_scope", tenant, "", reason, "memory", "list")
        for group in alias_groups(projects)[: self.request.top_projects]:
            reason = f"{', '.join(group['variants'][:5])} may be one project"
            yield self.item("review_project_aliases", tenant, group["variants"][0], reason, "memory", "list")
        whole = list(self.archive_review("review_tenant_archive", tenant, project, records))
        yield from whole
        for name in [] if whole else list(filter(None, projects))[: self.request.top_projects]:
            yield from self.archive_review("review_project_archive", tenant, name, projects[name])

    def archive_review(
        self, action: str, tenant: str, project: str | None, records: list[Record]
    ) -> Iterator[Approval]:
        idle = (self.now - max((it.updated_ms for it in records), default=self.now)) // DAY_MS
        reasons = {
            f"unchanged for {idle} days": idle >= IDLE_DAYS,
            "named like a trial": _SCRATCH.search(project or tenant),
        }
        if records and (found := [reason for reason, applies in reasons.items() if applies]):
            reason = f"{pluralize(len(records), 'record')}, {' and '.join(found)}"
            backup = ("memory", "export", self.file(tenant, project, ".jsonl"), "--include-private")
            yield self.item(action, tenant, project, reason, *backup)

    def purges(self, tenant: str, records: list[Record]) -> Iterator[Approval]:
        due, project = retention.purgeable(records, self.now, self.cutoff), self.request.project_id
        self.totals.update(hidden_purge_candidates=len(due), estimated_purge_payload_bytes=retention.size_of(due))
        limit = min(self.request.candidate_limit, MAX_PURGED)
        batches = [due[start : start + limit] for start in range(0, len(due), limit)]
        for number, batch in enumerate(batches, 1):
            reason = f"{pluralize(len(batch), 'hidden record')}, {amount(retention.size_of(batch))}"
            words = ("memory", "purge", self.age, f"--limit={len(batch)}")
            archive = f"--archive={self.file(tenant, project, f'-{number}.json')}"
            expected = [f"--expect-tenant-id={tenant}", *[f"--expect-project-id={project}"] * (project is not None)]
            yield {
                **self.item("review_hidden_purge", tenant, project, reason, *words, batch=number),
                "destructive_command_preview": self.command(*words, "--apply", archive, tenant=tenant, project=project),
                "verification_command_preview": self.command(
                    "memory", "purge-archive", archive, *expected, f"--min-records={len(batch)}"
                ),
                "batch": number,
                "estimated_batches": len(batches),
            }

    def checks(self) -> list[Check]:
        checks = {
            ("memory", "audit"): "active counts fell only by the notes that were merged",
            ("memory", "cleanup-plan", self.age): "the approved items are gone",
            ("memory", "health"): "no new warning",
            ("memory-md", f"--output={self.folder / 'memory.md'}"): "the takeaways that matter are still there",
        }
        if (self.root / QUERIES).is_file():
            checks["memory", "eval-counterfactual"] = "every query still finds something"
        tenant, project = self.request.tenant_id, self.request.project_id
        return [
            {"command": self.command(*words, tenant=tenant, project=project), "pass_criteria": criteria}
            for words, criteria in checks.items()
        ]


def _text(result: Plan) -> list[str]:
    def step(label: str, command: str) -> str:
        return f"- {label}: " + command.replace("\n", "\ufffd")

    if not result["total"]:
        return ["nothing to clean up"]
    lines = [f"{pluralize(result['total'], 'item')} to approve. Nothing has been changed."]
    for it in result["approval_items"]:
        scope = it["tenant_id"] + (f"/{it['project_id']}" if it["project_id"] else "")
        batch = f", batch {it['batch']} of {it['estimated_batches']}" if it.get("estimated_batches", 0) > 1 else ""
        lines += ["", one_line(f"## {it['approval_id']} in {scope}{batch}: {it['reason']}", 1000)]
        lines.append(step("look", it["command_preview"]))
        lines += [step("apply", it["destructive_command_preview"])] if "destructive_command_preview" in it else []
        lines += [step("verify", it["verification_command_preview"])] if "verification_command_preview" in it else []
    checks = [step(it["pass_criteria"], it["command"]) for it in result["post_cleanup_verification"]]
    return [*lines, "", "## Check afterwards", *checks]


@operation("memory.cleanup_plan", CleanupPlan, command="memory cleanup-plan", text=_text, formats=markdown(_text))
def cleanup_plan(context: Context, request: CleanupPlan) -> Items[Plan]:
    """What could be purged, merged or archived, with the commands that would do it. It changes nothing."""
    check_project_dir(context, request.project_dir)
    planner, tenants = _Planner(context, request), tenants_for(context, request)
    found = [item for tenant in tenants for item in planner.tenant(tenant, scoped(context, request, tenant))]
    affected = len({it["tenant_id"] for it in found})
    plan: Plan = {
        "totals": {"tenants_scanned": len(tenants), "tenants_with_approval_items": affected, **planner.totals},
        "approval_summary": dict(Counter(it["action"] for it in found)),
        "approval_items": [],
        "post_cleanup_verification": planner.checks(),
    }
    items: Items[Plan] = Items(
        len(found), lambda start, stop: {**plan, "approval_items": found[start:stop]}, exit_code=0
    )
    return saved(context, request.output, items, _text)
