"""An option either has an effect, is refused, or is named in a warning."""

import pytest

from graphmind.base.errors import UsageError
from tests.upkeep.helpers import add


@pytest.fixture
def shop(project):
    workspace = project()
    add(workspace, "Keep prices in cents.")
    workspace.call("memory.export", file="own.jsonl")
    workspace.call("memory.export", file="other.omf.json")
    return workspace


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("memory.export", {"file": "new.jsonl", "include_expired": False}, "only OMF can leave out"),
        ("memory.import", {"file": "own.jsonl", "fuzzy_threshold": 0.9}, "only to OMF and pi-memoir"),
        ("memory.import", {"file": "own.jsonl", "include_archived": False}, "only OMF has archived items"),
        ("memory.import", {"file": "other.omf.json", "revive": True}, "only to graphmind's own exports"),
        ("memory.restore", {"list": True, "dismiss": True}, "only one of"),
        ("memory.restore", {"list": True, "snapshot": "latest"}, "takes no id"),
    ],
)
def test_an_option_without_meaning_is_refused(shop, name, arguments, message):
    with pytest.raises(UsageError, match=message):
        shop.call(name, **arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("memory.dream", {"older_than_days": 5}, "older_than_days has no effect"),
        ("memory.dream", {"retention_profile": "aggressive"}, "retention_profile has no effect"),
        ("memory.consolidate", {"max_region": 20}, "--max-region limits only"),
        ("memory.consolidate", {"shared_tenant": "team"}, "needs --promote-to-shared"),
        ("memory.purge", {"include_unreadable_active": True}, "no active record is unreadable"),
    ],
)
def test_an_option_that_memd_takes_says_when_it_has_no_effect(shop, name, arguments, message):
    assert not shop.call(name)["warnings"]
    assert message in shop.call(name, format="text", **arguments)["text"]


def test_a_claim_check_says_when_it_recorded_nothing(shop):
    task_id = shop.call("task.start", goal="Speed up checkout")["task_id"]
    result = shop.call("artifact.find_related", claim="Checkout is fast", record_task_id=task_id)
    assert result["notes"] == ["nothing was recorded: record_task_id needs create_artifact"]


def test_page_size_limits_the_tenants_of_an_audit(shop):
    add(shop, "Ship on Mondays.", tenant_id="other")
    page = shop.call("memory.audit", page_size=1)
    assert (len(page["tenants"]), page["total"], page["next_offset"]) == (1, 2, 1)
