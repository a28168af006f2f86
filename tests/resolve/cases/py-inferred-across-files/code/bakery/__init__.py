from .ovens import *
from .shop import open_shop
