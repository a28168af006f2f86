import itertools

import pytest

from graphmind import Workspace
from graphmind.index.manager import IndexManager
from graphmind.memory.store import RecordStore
from tests.projects import write_project


class Checkout(Workspace):
    def records(self):
        """As a process that has just started reads them."""
        store = RecordStore(IndexManager(self.path))
        try:
            return dict(store.refresh().records)
        finally:
            store.close()

    def texts(self):
        return sorted(record.text for record in self.records().values())

    def log(self):
        return self.call("memory.log", all=True)["entries"]

    def export(self, name="memory.jsonl", **arguments):
        self.call("memory.export", file=name, **arguments)
        return self.path / name

    def take(self, path, **arguments):
        return self.call("memory.import", file=path, **arguments)

    def text(self, operation, **arguments):
        return self.call(operation, format="text", **arguments)["text"]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """Makes any number of workspaces, which share a data folder of their own."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    opened, numbers = [], itertools.count()

    def make(text="", name=None):
        root = tmp_path / (name or f"checkout{next(numbers)}")
        root.mkdir(exist_ok=True)
        if text:
            write_project(root, text)
        opened.append(Checkout(root))
        return opened[-1]

    yield make
    for workspace in opened:
        workspace.close()


@pytest.fixture
def shop():
    return """
=== shop/pay.py
def charge(order):
    total = sum(item.price * item.quantity for item in order.items)
    return gateway_send(order.card, total)

def gateway_send(card, total):
    receipt = card.debit(total, retries=3, currency="EUR")
    return receipt.reference or receipt.fallback_reference
=== shop/jobs.py
from shop.pay import charge

def retry_failed(orders):
    for order in orders:
        charge(order)
"""
