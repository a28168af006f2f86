"""Shows each call in a small project at three stages: as a fact, as a value and as edges. CONTRIBUTING.md uses it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from graphmind.languages.registry import rules_of
from graphmind.languages.resolver import Resolver
from graphmind.store.schema import Edge
from graphmind.syntax.facts import OPERANDS, Op
from graphmind.syntax.grammars import language_of
from tests.projects import write_project
from tests.resolve.in_memory import MemorySources

OP_NAMES = {number: name for name, number in vars(Op).items() if name.isupper()}


def trace(text, name):
    """Prints the calls of `name` in a project that is written in the format of tests/projects.py."""
    with TemporaryDirectory() as root:
        write_project(root, text)
        paths = [path for path in Path(root).rglob("*") if path.is_file()]
        sources = MemorySources({path.relative_to(root).as_posix(): path.read_text("utf-8") for path in paths}, root)
        labels = {
            outline.id: f"{path}:{outline.line} {outline.label or outline.name}"
            for path, extraction in sources.extractions.items()
            for outline in extraction.outlines
        }
        for path, resolved_file in sources.resolve().items():
            extraction = sources.extractions[path]
            for use in extraction.uses.uses:
                if use.kind != "calls" or use.name != name:
                    continue
                print(f"use    {path}:{use.line} {use.kind} {use.name}")
                print(f"fact   {expression_text(extraction.facts, use.expr)}")
                print(f"value  {value_of(sources, path, use.expr)}")
                for edge in map(Edge._make, resolved_file.edges):
                    if (edge.line, edge.col) == (use.line, use.col):
                        target = labels.get(edge.target, edge.external_name or "no target")
                        print(f"edge   {labels[edge.source]} -> {target} ({edge.kind}, {edge.resolution})")


def value_of(sources, path, expr):
    project = Resolver(sources)._project
    with project.resolving(path) as unit:
        return repr(rules_of(language_of(path))(project).resolve_reference(unit, expr))


def expression_text(facts, expr, enclosing=()):
    """Spells an expression out, with its operands in place of their positions. Empty lists are left out."""
    if expr in enclosing:
        return "..."
    op, *operands = facts.expressions[expr]
    enclosing = (*enclosing, expr)
    texts = []
    for layout, operand in zip(OPERANDS[op], operands, strict=True):
        if operand == ():
            continue
        if layout == "e":
            texts.append(expression_text(facts, operand, enclosing))
        elif layout == "E":
            texts.append(f"[{', '.join(expression_text(facts, item, enclosing) for item in operand)}]")
        elif layout == "d":
            texts.append(facts.definitions[operand].name)
        else:
            texts.append(repr(operand))
    return f"{OP_NAMES[op]}({', '.join(texts)})"
