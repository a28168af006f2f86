"""Turns the tests that must run into lines for `sh -e`, one for each runner where that can be done."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum

from graphmind.impact.coverage import Coverage
from graphmind.impact.runners.base import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Toolchain,
    join,
    quote,
)
from graphmind.impact.suite import Test

# Linux takes 128 KB in one argument, and Windows 32 KB in a whole command.
MAX_COMMAND_CHARS = 30_000

# A project in such a folder has dependencies of its own, and is no part of the suite around it.
_SAMPLE_PROJECT = re.compile(r"(?:^|/)(?:examples?|samples?|templates?|testdata|_*fixtures_*)(?:/|$)")


class Detail(IntEnum):
    """What the commands name. Each is shorter to write than the one before, and runs more."""

    TESTS = 0
    FILES = 1
    SUITES = 2


def shell_lines(coverage: Coverage, detail: Detail, covers: Callable[[str], bool]) -> list[str]:
    """`covers` says which paths the question is limited to."""
    lines: dict[str, str] = {}  # With a remark on each.
    problems = []
    for toolchain in coverage.toolchains.all:
        try:
            for command, remark in _commands(coverage, toolchain, detail, covers):
                lines.setdefault(_written(command), remark)
        except NoRunnerError as error:
            problems.append(str(error))
    if not lines and not problems and (coverage.suites or coverage.tests):
        reason = next(iter(coverage.suites.values()), "the tests that are reached cannot run on this machine")
        problems.append(f"{reason}, and no test was found to run")
    if lines and (skipped := coverage.unrunnable()):
        last = next(reversed(lines))
        others = f" and {len(skipped) - 1} more" if skipped[1:] else ""
        lines[last] = "; ".join(filter(None, [lines[last], f"{skipped[0]}{others} cannot run on this machine"]))
    written = []
    for position, (line, remark) in enumerate(lines.items(), 1):
        # The shell reads these lines from its input, so a test that read from there would swallow the rest.
        is_last = position == len(lines) and not problems
        written.append(line + ("" if is_last else " </dev/null") + (f"  # {_printable(remark)}" if remark else ""))
    return [*written, failure("; ".join(problems))] if problems else written


def failure(message: str) -> str:
    """A line that says what is wrong, and fails."""
    return f"printf '%s\\n' {quote(f'graphmind: {_printable(message)}')} >&2; exit 1"


def _commands(
    coverage: Coverage, toolchain: Toolchain, detail: Detail, covers: Callable[[str], bool]
) -> Iterator[tuple[Command, str]]:
    files = toolchain.project.files
    selections: dict[Runner, dict[str, list[Test]]] = defaultdict(dict)
    for path, tests in sorted(coverage.tests.items()):
        if files[path].family in toolchain.families and covers(path) and (runner := toolchain.runner(path)):
            selections[runner][path] = tests
    whole: dict[Runner, str] = {}  # With the reason.
    for runner, paths in toolchain.suites.items() if toolchain in coverage.suites or coverage.runners else ():
        if (reason := coverage.suites.get(toolchain) or coverage.runners.get(runner)) and any(map(covers, paths)):
            whole[runner] = reason
    runners = sorted({*selections, *whole})
    wanted = [runner for runner in runners if not _is_untouched_sample(coverage, runner.folder)]
    for runner in wanted or runners:
        if runner not in whole:
            yield from ((command, "") for command in _within_limit(toolchain, runner, selections[runner], detail))
            continue
        try:
            commands = _whole_suite(toolchain, runner, selections.get(runner, {}))
        except NoRunnerError:
            # Stray files that look like tests, and that nothing runs, must not fail a change to another language.
            changed = (files[path].family for path in coverage.changed if path in files)
            if runner in selections or not set(toolchain.families).isdisjoint(changed):
                raise
        else:
            yield from ((command, f"all, since {whole[runner]}") for command in commands)
    sources = [path for path in coverage.sources if files[path].family in toolchain.families and covers(path)]
    if sources or runners:
        selected = [
            path for runner in runners for path in (toolchain.suites if runner in whole else selections)[runner]
        ]
        for command in toolchain.run_besides(sources, selected, whole=bool(whole) and toolchain in coverage.suites):
            if not _is_untouched_sample(coverage, command.folder):
                yield command, ""


def _is_untouched_sample(coverage: Coverage, folder: str) -> bool:
    return bool(_SAMPLE_PROJECT.search(folder)) and not any(path.startswith(f"{folder}/") for path in coverage.changed)


def _whole_suite(toolchain: Toolchain, runner: Runner, reached: Selection) -> list[Command]:
    """With the reached files that the runner would not find by itself."""
    commands, paths = toolchain.run_all(runner), toolchain.suites[runner]
    if not _fit(commands):
        return _within_limit(toolchain, runner, dict.fromkeys([*paths, *reached], ()), Detail.FILES)
    others = {path: () for path in reached if not commands or path not in paths}
    return [*commands, *_within_limit(toolchain, runner, others, Detail.FILES)] if others else commands


def _within_limit(toolchain: Toolchain, runner: Runner, selection: Selection, detail: Detail) -> list[Command]:
    """The most exact commands that a shell can take."""
    if detail == Detail.TESTS and _fit(commands := toolchain.run_selected(runner, selection)):
        return commands
    paths = list(selection)
    by_file = toolchain.run_selected(runner, dict.fromkeys(paths, ()))
    if detail != Detail.SUITES and _fit(by_file):
        return by_file
    # Running all would miss a file that the runner does not find by itself.
    is_found = set(paths) <= set(toolchain.suites.get(runner, ()))
    if is_found and (commands := toolchain.run_all(runner)) and _fit(commands):
        return commands
    if _fit(by_file):
        return by_file
    if len(paths) == 1:
        raise NoRunnerError(f"{paths[0]} cannot be written in a command")
    halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    parts = (_within_limit(toolchain, runner, dict.fromkeys(half, ()), Detail.FILES) for half in halves)
    return [command for part in parts for command in part]


def _fit(commands: list[Command]) -> bool:
    return all(len(line) <= MAX_COMMAND_CHARS and line.isprintable() for line in map(_written, commands))


def _written(command: Command) -> str:
    # `./` keeps `cd` from searching CDPATH. The parentheses keep the folder, and let `-e` see a failed `cd`.
    folder = quote(f"./{command.folder}")
    return f"(cd {folder} && {join(command.words)})" if command.folder else join(command.words)


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
