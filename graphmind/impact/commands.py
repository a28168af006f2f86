"""Turns the tests that must run into a script for `sh -e`, with one line for each test runner where possible."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum

from graphmind.impact.coverage import Coverage
from graphmind.languages.toolchain import (
    Command,
    NoRunnerError,
    Runner,
    Selection,
    Test,
    Toolchain,
    quote,
    shell_join,
)

# Linux takes 128 KB in one argument, and Windows 32 KB in a whole command.
MAX_COMMAND_CHARS = 30_000

# A project in one of these folders has its own dependencies, and is not part of the surrounding test suite.
_SAMPLE_PROJECT = re.compile(r"(?:^|/)(?:examples?|samples?|templates?|testdata|_*fixtures_*)(?:/|$)")


class Detail(IntEnum):
    """Says what the commands list. Each level is shorter to write than the one before, and runs more tests."""

    TESTS = 0
    FILES = 1
    SUITES = 2


def shell_lines(coverage: Coverage, detail: Detail, covers: Callable[[str], bool]) -> list[str]:
    """Returns the lines of a script that runs the tests. `covers` says which paths the question is limited to."""
    lines: dict[str, str] = {}  # Maps each command to the comment that follows it.
    problems = []
    for toolchain in coverage.toolchains.all:
        try:
            for command, remark in _commands(coverage, toolchain, detail, covers):
                lines.setdefault(_shell_line(command), remark)
        except NoRunnerError as error:
            problems.append(str(error))
    if not lines and not problems and (coverage.suites or coverage.tests):
        reason = next(iter(coverage.suites.values()), "the tests that are reached cannot run on this machine")
        problems.append(f"{reason}, and no test was found to run")
    if lines and (skipped := coverage.unrunnable()):
        last = next(reversed(lines))
        others = f" and {len(skipped) - 1} more" if skipped[1:] else ""
        lines[last] = "; ".join(filter(None, [lines[last], f"{skipped[0]}{others} cannot run on this machine"]))
    script = []
    for position, (line, remark) in enumerate(lines.items(), 1):
        # The shell reads these lines from its input, so a test that reads stdin would consume the later lines.
        if position < len(lines) or problems:
            line += " </dev/null"
        script.append(f"{line}  # {_printable(remark)}" if remark else line)
    if problems:
        script.append(failure_line("; ".join(problems)))
    return script


def failure_line(message: str) -> str:
    """Returns a shell line that prints a message and fails."""
    return f"printf '%s\\n' {quote(f'graphmind: {_printable(message)}')} >&2; exit 1"


def _commands(
    coverage: Coverage, toolchain: Toolchain, detail: Detail, covers: Callable[[str], bool]
) -> Iterator[tuple[Command, str]]:
    """Yields one language's commands, each with the comment to print after it."""
    files = toolchain.project.files
    selections: dict[Runner, dict[str, list[Test]]] = defaultdict(dict)
    for path, tests in sorted(coverage.tests.items()):
        if files[path].family in toolchain.families and covers(path) and (runner := toolchain.runner(path)):
            selections[runner][path] = tests
    whole_suites: dict[Runner, str] = {}  # Maps each runner that must run all its tests to the reason.
    if toolchain in coverage.suites or coverage.runners:
        for runner, paths in toolchain.suites.items():
            reason = coverage.suites.get(toolchain) or coverage.runners.get(runner)
            if reason and any(map(covers, paths)):
                whole_suites[runner] = reason
    runners = sorted({*selections, *whole_suites})
    wanted = [runner for runner in runners if not _is_unchanged_sample_project(coverage, runner.folder)]
    for runner in wanted or runners:
        if runner not in whole_suites:
            yield from (
                (command, "") for command in _commands_within_limit(toolchain, runner, selections[runner], detail)
            )
            continue
        try:
            commands = _whole_suite_commands(toolchain, runner, selections.get(runner, {}))
        except NoRunnerError:
            # Files may look like tests and have no runner. That is an error only if some of them were reached, or if
            # a file of their language changed.
            changed = (files[path].family for path in coverage.changed if path in files)
            if runner in selections or not set(toolchain.families).isdisjoint(changed):
                raise
        else:
            yield from ((command, f"all, since {whole_suites[runner]}") for command in commands)
    sources = [path for path in coverage.sources if files[path].family in toolchain.families and covers(path)]
    if sources or runners:
        selected: list[str] = []
        for runner in runners:
            selected += toolchain.suites[runner] if runner in whole_suites else selections[runner]
        for command in toolchain.run_extra_checks(
            sources, selected, whole=bool(whole_suites) and toolchain in coverage.suites
        ):
            if not _is_unchanged_sample_project(coverage, command.folder):
                yield command, ""


def _is_unchanged_sample_project(coverage: Coverage, folder: str) -> bool:
    return bool(_SAMPLE_PROJECT.search(folder)) and not any(path.startswith(f"{folder}/") for path in coverage.changed)


def _whole_suite_commands(toolchain: Toolchain, runner: Runner, reached: Selection) -> list[Command]:
    """Returns commands that run a whole suite, and the reached files that the runner would not find by itself."""
    commands, paths = toolchain.run_all(runner), toolchain.suites[runner]
    if not _fit_in_shell(commands):
        return _commands_within_limit(toolchain, runner, dict.fromkeys([*paths, *reached], ()), Detail.FILES)
    others = {path: () for path in reached if not commands or path not in paths}
    return [*commands, *_commands_within_limit(toolchain, runner, others, Detail.FILES)] if others else commands


def _commands_within_limit(toolchain: Toolchain, runner: Runner, selection: Selection, detail: Detail) -> list[Command]:
    """Returns the commands that select tests most narrowly while staying short enough for a shell."""
    if detail == Detail.TESTS and _fit_in_shell(commands := toolchain.run_selected(runner, selection)):
        return commands
    paths = list(selection)
    by_file = toolchain.run_selected(runner, dict.fromkeys(paths, ()))
    if detail != Detail.SUITES and _fit_in_shell(by_file):
        return by_file
    # Running the whole suite is enough only if the runner discovers every selected file by itself.
    runner_finds_all = set(paths) <= set(toolchain.suites.get(runner, ()))
    if runner_finds_all and (commands := toolchain.run_all(runner)) and _fit_in_shell(commands):
        return commands
    if _fit_in_shell(by_file):
        return by_file
    if len(paths) == 1:
        raise NoRunnerError(f"{paths[0]} cannot be written in a command")
    halves = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    parts = (_commands_within_limit(toolchain, runner, dict.fromkeys(half, ()), Detail.FILES) for half in halves)
    return [command for part in parts for command in part]


def _fit_in_shell(commands: list[Command]) -> bool:
    return all(len(line) <= MAX_COMMAND_CHARS and line.isprintable() for line in map(_shell_line, commands))


def _shell_line(command: Command) -> str:
    # `./` stops `cd` from searching CDPATH. The subshell leaves the current folder unchanged, and lets `sh -e` see a
    # failed `cd`.
    folder = quote(f"./{command.folder}")
    line = shell_join(command.words)
    return f"(cd {folder} && {line})" if command.folder else line


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "?" for character in text)
