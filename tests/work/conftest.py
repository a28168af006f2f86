import pytest

SHOP = """
=== shop/cart.py
from shop.tax import tax_on


def order_total(items):
    net = sum(item.price * item.count for item in items)
    return round(net + tax_on(net), 2)
=== shop/tax.py
def tax_on(amount):
    return amount * 0.2
=== mail/send.py
def send_receipt(address, body):
    print(address, body)
"""


@pytest.fixture(autouse=True)
def _words_alone(monkeypatch):
    """Searches here are about what is found, and loading the model for each would cost more than all the rest."""
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


@pytest.fixture
def shop(project):
    return project(SHOP)


@pytest.fixture
def call(project):
    """On a workspace without code."""
    return project().call
