import pytest

import bakery


@pytest.fixture
def shop():
    with bakery.open_shop() as opened:
        yield opened
