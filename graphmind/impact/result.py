"""Declares the shape of the answer of `impact`."""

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
    reason: NotRequired[str]  # This names the least likely step on the way.


class CallerRow(ReachedRow):
    label: str
    line: int  # The call or other use is on this line.
    via: str  # It uses this definition there.
    lines: NotRequired[list[int]]  # A direct caller with several uses of what changed has them on these lines.
    also_via: NotRequired[list[str]]  # It also uses these definitions on those lines.


class TestRow(ReachedRow):
    id: str  # These arguments make its runner run it alone.
    name: str
    line: int
    runner: str


class TestFileRow(ReachedRow):
    tests: int  # This is 0 if its tests cannot be told apart.
    id: NotRequired[str]  # In that case, these arguments make its runner run the whole file.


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
    doubts: NotRequired[list[str]]  # When only tests are asked for, this says why the list may lack some.
    commands: NotRequired[list[str]]  # When only commands are asked for, these run every test that must run.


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
