import sys

__all__ = ["Oven", "light"]


class Oven:
    def heat(self):
        return self


class Stove(Oven):
    def heat(self):
        return super().heat()


if sys.platform == "win32":
    def light():
        return Stove()
else:
    def light():
        return Oven()
