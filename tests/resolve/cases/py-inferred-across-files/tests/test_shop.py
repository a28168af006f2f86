from bakery import light


def test_heat(shop):
    shop.oven.heat()
    shop.spare.heat()
    light().heat()
