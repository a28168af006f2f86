import pytest

from graphmind import NotFoundError, UsageError


def test_a_trail_holds_what_the_session_looked_at(shop):
    shop.show("charge")
    shop.seek("debit")
    assert shop.call("trail.save", label="double charges")["nodes_saved"] == 2
    resumed = shop.call("trail.resume")
    assert {symbol["symbol"] for symbol in resumed["unchanged"]} == {"charge", "gateway_send"} and not resumed["stale"]


def test_a_second_investigation_starts_afresh(shop):
    shop.show("charge")
    shop.call("trail.save", label="first")
    assert shop.call("trail.save", label="first")["nodes_saved"] == 1
    shop.find_definition("retry_failed")
    shop.call("trail.save", label="second")
    assert [symbol["symbol"] for symbol in shop.call("trail.resume", trail_id="SECOND")["unchanged"]] == [
        "retry_failed"
    ]


def test_resuming_names_the_changes_and_the_conclusions_that_rested_on_them(shop):
    for name in ("charge", "gateway_send", "retry_failed"):
        shop.show(name)
    shop.call(
        "trail.save",
        label="double charges",
        hypotheses=[{"statement": "the gateway repeats debits", "supporting_nodes": ["gateway_send"]}],
        conclusions=[
            {"statement": "a key is needed", "from_hypotheses": [0]},
            "charge adds up the right total",
            "nobody is to blame",
        ],
        open_questions=["who else retries?"],
    )
    shop.edit("shop/pay.py", "retries=3", "retries=0")
    shop.edit("shop/pay.py", "def charge", "# Only moved.\n\ndef charge")
    resumed = shop.call("trail.resume")
    assert [(symbol["symbol"], symbol["state"]) for symbol in resumed["changed"]] == [("gateway_send", "changed")]
    assert {
        conclusion["statement"]: (conclusion["in_doubt"], conclusion["rests_on"])
        for conclusion in resumed["conclusions"]
    } == {
        "a key is needed": (True, ["gateway_send"]),
        "charge adds up the right total": (False, ["charge"]),
        "nobody is to blame": (True, []),
    }
    assert "- a key is needed (in doubt: gateway_send changed)" in shop.text("trail.resume")
    assert [trail["label"] for trail in shop.call("trail.list", status="stale")["trails"]] == ["double charges"]
    assert shop.memory_search("who else retries", exact=True)["results"][0]["kind"] == "trail"


def test_a_merge_finds_conflicts_and_connections(shop):
    def save(label, symbols, *hypotheses):
        claims = [
            {"statement": statement, "confidence": confidence, "supporting_nodes": [symbol]}
            for statement, confidence, symbol in hypotheses
        ]
        return shop.call("trail.save", label=label, symbols=symbols, hypotheses=claims, open_questions=["why?"])

    first = save("a", ["retry_failed"], ("it is safe", 0.9, "gateway_send"), ("Totals are right.", 0.5, "gateway_send"))
    second = save("b", ["charge"], ("it debits twice", 0.6, "gateway_send"), ("totals are right", 0.7, "charge"))
    merged = shop.call("trail.merge", trail_ids=[first["trail_id"][-8:], second["trail_id"]])
    assert (merged["nodes_merged"], merged["hypotheses_merged"]) == (3, 3)
    assert [
        (conflict["hypothesis_a"], conflict["resolution"], conflict["winner"]) for conflict in merged["conflicts"]
    ] == [
        ("it is safe", "resolved", "it is safe"),
        ("Totals are right.", "unresolved", None),
    ]
    assert [tuple(connection.values()) for connection in merged["connections_discovered"]] == [
        ("shared_node", "gateway_send", "gateway_send"),
        ("bridge_edge", "retry_failed", "charge"),
    ]
    assert [trail["status"] for trail in shop.call("trail.list")["trails"]] == ["saved", "merged", "merged"]
    resumed = shop.call("trail.resume", trail_id="a + b")
    assert resumed["open_questions"] == ["why?"] and len(resumed["conflicts"]) == 2


def test_a_small_budget_keeps_something_of_each_part(shop):
    claims = [f"`charge` does thing {number}" for number in range(50)]
    shop.call("trail.save", label="long", conclusions=claims, open_questions=["and then?"])
    text = shop.text("trail.resume", max_tokens=120)
    assert len(text) <= 480 and "and then?" in text and " of 50):" in text


def test_mistakes_are_named_and_store_nothing(shop):
    with pytest.raises(NotFoundError, match="no trail has been saved"):
        shop.call("trail.resume")
    with pytest.raises(UsageError, match="nothing has that name"):
        shop.call("trail.save", label="x", symbols=["nowhere"])
    with pytest.raises(UsageError, match="from_hypotheses"):
        shop.call("trail.save", label="x", conclusions=['{"statement": "y", "from_hypotheses": [2]}'])
    with pytest.raises(UsageError, match="looks like JSON"):
        shop.call("trail.save", label="x", hypotheses='{"statement": ')
    assert shop.call("trail.list")["total"] == 0
    only = shop.call("trail.save", label="x")["trail_id"]
    with pytest.raises(UsageError, match="two different"):
        shop.call("trail.merge", trail_ids=[only, "x"])
    assert shop.call("trail.list", tenant_id="other")["total"] == 0
