"""Lists what could be cleaned up in the memory, as commands for a person to approve. Nothing is changed."""

from __future__ import annotations

import re
import shlex
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from graphmind.memory.context import Context
from graphmind.memory.formats.files import output_path
from graphmind.memory.maintenance import lessons, retention
from graphmind.memory.maintenance.audit import alias_groups, by_project, count_records
from graphmind.memory.maintenance.counterfactual import DEFAULT_QUERIES
from graphmind.memory.maintenance.purge import MAX_PURGED
from graphmind.memory.maintenance.report_output import format_size
from graphmind.memory.maintenance.retention import DAY_MS
from graphmind.memory.maintenance.scope import content_records, grace_ms, tenants_to_survey
from graphmind.memory.records import Record, now_ms
from graphmind.memory.text.duplicates import MIN_WORD_SHARE
from graphmind.render.budget import Items, Paged, pluralize
from graphmind.render.untrusted import one_line

# A project that has not changed for half a year is probably finished, so it is offered for archiving.
IDLE_DAYS = 180
# A project or tenant with such a name was probably made only to try something out.
_SCRATCH = re.compile(r"(?:^|[\W_])(?:te?mp|tests?|smoke|scratch|bench|demo)(?:$|[\W_\d])", re.IGNORECASE)


class Approval(TypedDict):
    approval_id: str  # An item has the same id in every plan.
    action: str
    tenant_id: str
    project_id: str | None
    reason: str
    command_preview: str  # This command changes no record.
    destructive_command_preview: NotRequired[str]
    verification_command_preview: NotRequired[str]
    batch: NotRequired[int]
    estimated_batches: NotRequired[int]


class PostCleanupCheck(TypedDict):
    command: str
    pass_criteria: str


class CleanupPlanResult(Paged):
    totals: dict[str, int]
    approval_summary: dict[str, int]  # This counts the items of each action.
    approval_items: list[Approval]
    post_cleanup_verification: list[PostCleanupCheck]


@dataclass(frozen=True, kw_only=True)
class PlanOptions:
    tenant_id: str | None
    project_id: str | None
    archive_dir: str
    older_than_days: int
    older_than: str | None
    candidate_limit: int
    top_projects: int


def plan_cleanup(context: Context, options: PlanOptions) -> Items[CleanupPlanResult]:
    planner, tenants = _Planner(context, options), tenants_to_survey(context, options.tenant_id)
    items: list[Approval] = []
    for tenant in tenants:
        items += planner.items_for(tenant, content_records(context, options.project_id, tenant))
    affected = len({item["tenant_id"] for item in items})
    plan: CleanupPlanResult = {
        "totals": {"tenants_scanned": len(tenants), "tenants_with_approval_items": affected, **planner.totals},
        "approval_summary": dict(Counter(item["action"] for item in items)),
        "approval_items": [],
        "post_cleanup_verification": planner.post_cleanup_checks(),
    }
    return Items(len(items), lambda start, stop: {**plan, "approval_items": items[start:stop]}, exit_code=0)


class _Planner:
    """Builds the items of a plan, and adds up how much they would purge."""

    def __init__(self, context: Context, options: PlanOptions) -> None:
        self.options, self.now, self.root = options, now_ms(), context.root
        self.folder = (
            output_path(context, options.archive_dir)
            if options.archive_dir
            else context.index_manager.database.home / "archives"
        )
        self.cutoff = self.now - grace_ms(options.older_than_days, options.older_than)
        age = options.older_than or f"{max(options.older_than_days, 1)}d"
        self.age_flag = f"--older-than={age}"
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

    def archive_path(self, tenant: str, project: str | None, ending: str) -> str:
        """Return a path for a new archive. The name uses a hash, because a tenant's name could contain slashes."""
        when = time.strftime("%Y%m%d-%H%M%S", time.gmtime(self.now / 1000)) + f"{self.now % 1000:03}"
        return str(self.folder / f"{when}-{zlib.crc32(repr((tenant, project)).encode()):08x}{ending}")

    def items_for(self, tenant: str, records: list[Record]) -> Iterator[Approval]:
        project, projects = self.options.project_id, by_project(records)
        yield from self.purge_items(tenant, records)
        if drafts := lessons.draft_lessons(
            (record for record in records if lessons.may_merge(record, self.now)), MIN_WORD_SHARE
        ):
            merged = sum(len(draft.sources) for draft in drafts)
            reason = f"{pluralize(merged, 'note')} could be {pluralize(len(drafts), 'lesson')}"
            words = ("memory", "consolidate", "--force", "--consolidator=builtin")
            item = self.item("review_duplicates", tenant, project, reason, *words, "--dry-run")
            yield {**item, "destructive_command_preview": self.command(*words, tenant=tenant, project=project)}
        counts = count_records(records, self.now)
        if count := counts["unbounded_progress_older_30d"]:
            reason = f"{pluralize(count, 'progress note')} over 30 days old with no expiry: see `memory set-expiry`"
            listing = ("memory", "list", "--tag=kind:progress")
            yield self.item("review_legacy_progress_retention", tenant, project, reason, *listing)
        if count := max(counts["generated_digest_chunks"], counts["generated_wrapper_chunks"]):
            reason = f"{pluralize(count, 'generated digest')} imported from memd; graphmind computes its own"
            yield self.item("review_generated_noise", tenant, project, reason, "memory", "dream")
        if (count := counts["unscoped_chunks"]) and len(projects) > 1:
            reason = f"{pluralize(count, 'record')} in no project, which a search of one project misses"
            yield self.item("review_missing_scope", tenant, "", reason, "memory", "list")
        for group in alias_groups(projects)[: self.options.top_projects]:
            reason = f"{', '.join(group['variants'][:5])} may be one project"
            yield self.item("review_project_aliases", tenant, group["variants"][0], reason, "memory", "list")
        if tenant_items := list(self.archive_items("review_tenant_archive", tenant, project, records)):
            yield from tenant_items
            return
        for name in list(filter(None, projects))[: self.options.top_projects]:
            yield from self.archive_items("review_project_archive", tenant, name, projects[name])

    def archive_items(self, action: str, tenant: str, project: str | None, records: list[Record]) -> Iterator[Approval]:
        """Yield an item that suggests archiving these records, if they are idle or their name suggests a trial."""
        idle = (self.now - max((record.updated_ms for record in records), default=self.now)) // DAY_MS
        reasons = {
            f"unchanged for {idle} days": idle >= IDLE_DAYS,
            "named like a trial": _SCRATCH.search(project or tenant),
        }
        if records and (applicable := [reason for reason, applies in reasons.items() if applies]):
            reason = f"{pluralize(len(records), 'record')}, {' and '.join(applicable)}"
            backup = ("memory", "export", self.archive_path(tenant, project, ".jsonl"), "--include-private")
            yield self.item(action, tenant, project, reason, *backup)

    def purge_items(self, tenant: str, records: list[Record]) -> Iterator[Approval]:
        """Yield an item for each batch of records that are due to be purged."""
        due, project = retention.purgeable(records, self.now, self.cutoff), self.options.project_id
        self.totals.update(hidden_purge_candidates=len(due), estimated_purge_payload_bytes=retention.size_of(due))
        limit = min(self.options.candidate_limit, MAX_PURGED)
        batches = [due[start : start + limit] for start in range(0, len(due), limit)]
        for number, batch in enumerate(batches, 1):
            reason = f"{pluralize(len(batch), 'hidden record')}, {format_size(retention.size_of(batch))}"
            words = ("memory", "purge", self.age_flag, f"--limit={len(batch)}")
            archive = f"--archive={self.archive_path(tenant, project, f'-{number}.json')}"
            expected = [f"--expect-tenant-id={tenant}"]
            if project is not None:
                expected.append(f"--expect-project-id={project}")
            yield {
                **self.item("review_hidden_purge", tenant, project, reason, *words, batch=number),
                "destructive_command_preview": self.command(*words, "--apply", archive, tenant=tenant, project=project),
                "verification_command_preview": self.command(
                    "memory", "purge-archive", archive, *expected, f"--min-records={len(batch)}"
                ),
                "batch": number,
                "estimated_batches": len(batches),
            }

    def post_cleanup_checks(self) -> list[PostCleanupCheck]:
        criteria_by_command = {
            ("memory", "audit"): "active counts fell only by the notes that were merged",
            ("memory", "cleanup-plan", self.age_flag): "the approved items are gone",
            ("memory", "health"): "no new warning",
            ("memory-md", f"--output={self.folder / 'memory.md'}"): "the takeaways that matter are still there",
        }
        if (self.root / DEFAULT_QUERIES).is_file():
            criteria_by_command["memory", "eval-counterfactual"] = "every query still finds something"
        tenant, project = self.options.tenant_id, self.options.project_id
        return [
            {"command": self.command(*words, tenant=tenant, project=project), "pass_criteria": criteria}
            for words, criteria in criteria_by_command.items()
        ]


def plan_text(result: CleanupPlanResult) -> list[str]:
    def step(label: str, command: str) -> str:
        return f"- {label}: " + command.replace("\n", "\ufffd")

    if not result["total"]:
        return ["nothing to clean up"]
    lines = [f"{pluralize(result['total'], 'item')} to approve. Nothing has been changed."]
    for item in result["approval_items"]:
        scope = item["tenant_id"] + (f"/{item['project_id']}" if item["project_id"] else "")
        batch = (
            f", batch {item['batch']} of {item['estimated_batches']}" if item.get("estimated_batches", 0) > 1 else ""
        )
        lines += ["", one_line(f"## {item['approval_id']} in {scope}{batch}: {item['reason']}", 1000)]
        lines.append(step("look", item["command_preview"]))
        if "destructive_command_preview" in item:
            lines.append(step("apply", item["destructive_command_preview"]))
        if "verification_command_preview" in item:
            lines.append(step("verify", item["verification_command_preview"]))
    checks = [step(check["pass_criteria"], check["command"]) for check in result["post_cleanup_verification"]]
    return [*lines, "", "## Check afterwards", *checks]
