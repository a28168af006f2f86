"""Flags a file's definitions, for example as `TEST` or `IMPLICIT`, according to the conventions of its language."""

from __future__ import annotations

from collections.abc import Sequence

from graphmind.languages.conventions import Conventions, last_name
from graphmind.store.node_facts import NodeFlag
from graphmind.syntax.facts import ALIAS, FUNCTION_KINDS, Outline

_TEST_KINDS = ("function", "method")
_RUNNABLE_KINDS = FUNCTION_KINDS | {"property"}


def add_conventional_flags(outlines: Sequence[Outline], conventions: Conventions, path: str, role: str) -> None:
    """Adds flags to one file's outlines, which are the stored records of its definitions.

    The first outline stands for the file itself. `role` is the file's role, such as `test` or `generated`.
    """
    if role == "generated":
        for outline in outlines:
            outline.flags |= NodeFlag.GENERATED
    is_test_file = role == "test"
    may_hold_tests = is_test_file or conventions.inline_test_labels is not None
    finds_tests_by_name = is_test_file and conventions.test_paths.fullmatch(path) is not None
    is_implicit_name = conventions.implicit_names.fullmatch
    for outline in outlines[1:]:
        if is_implicit_name(outline.name):
            outline.flags |= NodeFlag.IMPLICIT
        if outline.kind == ALIAS and conventions.nested_types_are_implicit and outline.label != outline.name:
            outline.flags |= NodeFlag.IMPLICIT
        decorators = [last_name(name) for name in outline.decorators.split()] if outline.decorators else ()
        if "override" in decorators or "Override" in decorators:
            outline.flags |= NodeFlag.OVERRIDE
        if not may_hold_tests or outline.kind not in _RUNNABLE_KINDS:
            continue
        is_named_test = finds_tests_by_name and _is_named_as_test(outline, conventions)
        is_test = is_named_test or any(map(conventions.test_decorators.fullmatch, decorators))
        if is_test and outline.kind in _TEST_KINDS:
            outline.flags |= NodeFlag.TEST
        elif is_test_file and _is_hook(outline, decorators, conventions):
            outline.flags |= NodeFlag.TEST_HOOK


def _is_hook(outline: Outline, decorators: Sequence[str], conventions: Conventions) -> bool:
    if conventions.hook_names.fullmatch(outline.name):
        return True
    return any(map(conventions.hook_decorators.fullmatch, decorators))


def _is_named_as_test(outline: Outline, conventions: Conventions) -> bool:
    if outline.flags & NodeFlag.FIXTURE or (outline.flags & NodeFlag.PRIVATE and not conventions.tests_may_be_private):
        return False
    return outline.kind in conventions.test_kinds and conventions.test_names.fullmatch(outline.name) is not None
