from contextlib import contextmanager

from . import ovens


class Shop:
    def __init__(self):
        self.oven = ovens.light()

    @property
    def spare(self):
        return {"old": ovens.Stove()}.get("old")


@contextmanager
def open_shop():
    yield Shop()
