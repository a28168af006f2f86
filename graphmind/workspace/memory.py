"""Defines the methods of `Workspace` for the memory: notes, facts, documents, backups and upkeep.

The `palace_` methods handle stashes, which are search results saved under a name.
"""

from graphmind.operations.memory import (
    chunks,
    documents,
    facts,
    forget,
    get,
    links,
    propose_commit,
    prune,
    search,
    stale,
    statistics,
)
from graphmind.operations.memory.maintenance import (
    audit,
    cleanup_plan,
    consolidate,
    counterfactual,
    disk_space,
    dream,
    purge,
    session_start,
)
from graphmind.operations.memory.transfer import backups, exports, imports
from graphmind.operations.palace import links as palace_links
from graphmind.operations.palace import mpg_import as palace_import
from graphmind.operations.palace import prune as palace_pruning
from graphmind.operations.palace import sets as palace_sets
from graphmind.operations.palace import stash as palace
from graphmind.workspace.calls import WorkspaceBase, method


class MemoryMethods(WorkspaceBase):
    memory_search = method(search.search)
    memory_list = method(search.list_records)
    memory_add = method(chunks.add)
    memory_add_batch = method(chunks.add_batch)
    memory_delete = method(chunks.delete)
    memory_supersede = method(chunks.supersede)
    memory_set_expiry = method(chunks.set_expiry)
    memory_propose = method(facts.propose)
    memory_confirm = method(facts.confirm)
    memory_reject = method(facts.reject)
    memory_policy = method(facts.policy)
    memory_context_pack = method(facts.context_pack)
    memory_compress = method(facts.compress_text)
    memory_get = method(get.get)
    memory_ingest = method(documents.ingest)
    memory_query = method(documents.query)
    memory_verbatim = method(documents.verbatim)
    memory_forget = method(forget.forget)
    memory_link = method(links.link)
    memory_unlink = method(links.unlink)
    memory_traverse = method(links.traverse)
    memory_stale = method(stale.stale)
    memory_reaffirm = method(stale.reaffirm)
    memory_prune = method(prune.prune)
    memory_log = method(statistics.log)
    memory_stats = method(statistics.stats)
    memory_health = method(statistics.health)
    memory_metrics = method(statistics.metrics)
    memory_propose_commit = method(propose_commit.propose_commit)
    memory_snapshots = method(backups.snapshots)
    memory_backup = method(backups.backup)
    memory_restore = method(backups.restore)
    memory_export = method(exports.export)
    memory_export_omf = method(exports.export_omf)
    memory_export_markdown = method(exports.export_markdown)
    memory_import = method(imports.import_)
    memory_import_omf = method(imports.import_omf)
    memory_preview_omf_import = method(imports.preview_omf_import)
    memory_maintenance = method(disk_space.maintenance)
    memory_audit = method(audit.audit)
    memory_eval_counterfactual = method(counterfactual.eval_counterfactual)
    memory_purge = method(purge.purge)
    memory_purge_archive = method(purge.purge_archive)
    memory_unpurge = method(purge.unpurge)
    memory_cleanup_plan = method(cleanup_plan.cleanup_plan)
    memory_consolidate = method(consolidate.consolidate)
    memory_compact = method(dream.compact)
    memory_dream = method(dream.dream)
    memory_session_start = method(session_start.session_start)

    palace_link = method(palace_links.link_stashes)
    palace_unlink = method(palace_links.unlink_stashes)
    palace_related = method(palace_links.related)
    palace_graph = method(palace_links.stash_graph)
    palace_stash = method(palace.stash)
    palace_grow = method(palace.grow)
    palace_list = method(palace.list_stashes)
    palace_get = method(palace.get)
    palace_drop = method(palace.drop)
    palace_compose = method(palace_sets.compose)
    palace_intersect = method(palace_sets.intersect)
    palace_except = method(palace_sets.except_)
    palace_derive = method(palace_sets.derive)
    palace_seek = method(palace_sets.seek_in_stashes)
    palace_prune = method(palace_pruning.prune)
    palace_prune_expired = method(palace_pruning.prune_expired)
    palace_prune_tag = method(palace_pruning.prune_tag)
    palace_prune_older_than = method(palace_pruning.prune_older_than)
    palace_prune_keep = method(palace_pruning.prune_keep)
    palace_import = method(palace_import.import_palace)
