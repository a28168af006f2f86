import pytest

from graphmind.state.session_log import SessionLog

SHOP = """
=== shop/pay.py
def charge(order):
    total = sum(item.price for item in order.items)
    return gateway_send(order.card, total)

def gateway_send(card, total):
    return card.debit(total, retries=3)
=== shop/jobs.py
from shop.pay import charge

def retry_failed(orders):
    for order in orders:
        charge(order)
"""


@pytest.fixture
def shop(project):
    workspace = project(SHOP)
    workspace.index()
    workspace.log = SessionLog(str(workspace.path))

    def edit(path, old, new):
        file = workspace.path / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    workspace.edit = edit
    workspace.text = lambda operation, **arguments: workspace.call(operation, format="text", **arguments)["text"]
    return workspace
