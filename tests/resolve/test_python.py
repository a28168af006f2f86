from tests.projects import check


def test_a_module_that_imports_itself_still_offers_its_own_class():
    check("""
    === shop/__init__.py
    === shop/till.py
    class Till:                        <~ @Till
        def open(self): ...            <~ @open
    if __name__ == "__main__":
        from shop.till import Till
    === main.py
    from shop.till import Till         <~ &Till -> Till
    Till().open()                      <~ Till -> Till; open -> open
    def close(anything):
        anything.open()                <~ open ~> open
        anything.shut()                <~ shut -> unknown
        open("ledger")                 <~ open -> external
    """)
