"""Declares the result types of the `impact` operation."""

from __future__ import annotations

from typing import NotRequired, TypedDict

from graphmind.navigate.lookup import Lookup


class Place(TypedDict):
    file_path: str
    line: int
    label: str  # This is empty for a whole file.


class Change(Place):
    kind: str
    status: str  # This is named, added, modified, removed, deleted or renamed.


class ReachedRow(TypedDict):
    file_path: str
    resolution: str
    depth: int
    reason: NotRequired[str]  # For a possible result, this names the least likely step on the route to the change.


class CallerRow(ReachedRow):
    label: str
    line: int  # The call or other use is on this line.
    via: str  # The caller uses this definition on that line.
    lines: NotRequired[list[int]]  # If a direct caller uses the changed code on several lines, this lists them.
    also_via: NotRequired[list[str]]  # The caller also uses these changed definitions.


class TestRow(ReachedRow):
    id: str  # These arguments make the test runner run only this test.
    name: str
    line: int
    runner: str


class TestFileRow(ReachedRow):
    tests: int  # This counts the reached tests. It is 0 if the file's individual tests are not known.
    id: NotRequired[str]  # If `tests` is 0, these arguments make the test runner run the whole file.


class ImporterRow(ReachedRow):
    line: int


class Count(TypedDict):
    resolved: int
    possible: int


class Impact(Lookup):
    subject: str
    totals: dict[str, Count]  # This gives the length of each list before it was cut.
    complete: bool  # This is false if the search stopped at its limit.
    changed: list[Change]
    callers: list[CallerRow]
    tests: list[TestRow]
    test_files: list[TestFileRow]
    importers: list[ImporterRow]
    noted: list[Place]  # These symbols have notes, and are changed or certainly reached.
    doubts: NotRequired[list[str]]  # When only tests are asked for, this says why the list may be incomplete.
    commands: NotRequired[list[str]]  # When only commands are asked for, these shell lines run the affected tests.


def empty_impact(subject: str = "") -> Impact:
    return {
        "subject": subject,
        "totals": {},
        "complete": True,
        "changed": [],
        "callers": [],
        "tests": [],
        "test_files": [],
        "importers": [],
        "noted": [],
    }
