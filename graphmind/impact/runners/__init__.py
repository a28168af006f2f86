"""The test runners of each language: what they call a test, and the commands that run some tests or all.

`base` holds the interface. Each other module implements it for one language, and nothing else knows a runner's flags.
"""

from __future__ import annotations

from graphmind.impact.runners.base import Project, Toolchain
from graphmind.impact.runners.c import C
from graphmind.impact.runners.dotnet import Dotnet
from graphmind.impact.runners.go import Go
from graphmind.impact.runners.javascript import JavaScript
from graphmind.impact.runners.jvm import Jvm
from graphmind.impact.runners.outlined import Outlined
from graphmind.impact.runners.php import Php
from graphmind.impact.runners.python import Python
from graphmind.impact.runners.ruby import Ruby
from graphmind.impact.runners.rust import Rust

_TOOLCHAINS = (Python, JavaScript, Go, Rust, Jvm, Dotnet, Ruby, Php, C, Outlined)


class Toolchains:
    """All of them, for one question about one project."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.all: list[Toolchain] = [toolchain(project) for toolchain in _TOOLCHAINS]
        self._by_family = {family: toolchain for toolchain in self.all for family in toolchain.families}

    def of(self, family: str) -> Toolchain:
        return self._by_family.get(family, self.all[-1])
