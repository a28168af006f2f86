from builtins import ABC
