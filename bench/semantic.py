"""Semantic search: how well it ranks, with and without vectors, and how fast it answers on Django.

python -m bench.semantic ranking DATA    DATA holds retrieval/corpora.json, and the questions for each corpus beside it
python -m bench.semantic speed           embeds all of Django, which takes some minutes
"""

from __future__ import annotations

import argparse
import json
import math
import os
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from unittest.mock import patch

from bench.common import CACHE, GRAPHMIND, bare_parse, copy_of, django, measure, report
from graphmind import Workspace
from graphmind.dispatch.session import Session
from graphmind.index.context import Caller
from graphmind.retrieval.embedder import open_model
from graphmind.retrieval.models import ModelSettings

QUESTIONS = """
how are passwords hashed and verified
protection against cross-site request forgery
how model changes are detected to generate migrations
cascade deletion of related objects
reverse a URL from its name
parsing of multipart file uploads
how templates are compiled into nodes
atomic blocks and savepoints
sending email through SMTP
cache backend that stores entries in files
splitting a list of results into pages
signing values with a timestamp
how middleware is chained around a view
restart the server when code changes
collecting static files with hashed names
connecting receivers to a signal
validation of form fields
activate a language for translation
QuerySet
get_object_or_404
""".strip().split("\n")


def ndcg_at_10(workspace: Workspace, question: str, targets: list[str], *, lexical: bool) -> float:
    options = {"mode": "semantic", "effort": "scan", "max_nodes": 50, "max_tokens": 100_000}
    answer = workspace.call("seek", pattern=question, **options)
    if "lexical" in (answer.get("warning") or "") and not lexical:
        sys.exit(answer["warning"])
    files = list(dict.fromkeys(node["path"] for node in answer["nodes"]))[:10]
    gain = sum(1 / math.log2(rank + 2) for rank, file in enumerate(files) if file in targets)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(set(targets)), 10)))


def ranking(data: Path) -> None:
    listing, scores = data / "retrieval" / "corpora.json", defaultdict(dict)
    for name in [corpus["name"] for corpus in json.loads(listing.read_text())]:
        fetch = Path(__file__).parent / "accuracy" / "get_corpus.py"
        subprocess.run([sys.executable, fetch, listing, name, CACHE / name], check=True)
        cases = json.loads(listing.with_name(f"{name}.json").read_text())
        with copy_of(CACHE / name) as root, Workspace(root) as workspace:
            for way in ("no vectors", "vectors for a shortlist", "all vectors"):
                lexical = way == "no vectors"
                with patch.dict(os.environ, {"GRAPHMIND_EMBED": "off"} if lexical else {}):
                    if way == "all vectors":
                        workspace.call("index", embed=True)
                    values = [ndcg_at_10(workspace, case["query"], case["targets"], lexical=lexical) for case in cases]
                scores[way][name] = mean(values)
    print("NDCG@10 of files, as the mean over repositories")
    for way, values in scores.items():
        report(
            way, f"{mean(values.values()):.3f}  " + ", ".join(f"{name} {score:.2f}" for name, score in values.items())
        )


def speed() -> None:
    open_model(ModelSettings.from_environment()).close()  # So that it is cached.
    with copy_of(django()) as root:
        cold = [GRAPHMIND, "--warm", "off"]
        seek = [*cold, "seek", QUESTIONS[0], "--mode", "semantic"]
        measure([*cold, "index"], root)
        floor = bare_parse(root)
        print(f"Django 5.2, where a bare parse takes {floor:.2f} s")
        for name, command in (("first answer after indexing", seek), ("index --embed", [*cold, "index", "--embed"])):
            cost = measure(command, root)
            if "answer is lexical" in cost.output or "not computed" in cost.output:
                sys.exit(cost.output)
            report(name, f"{cost.wall / floor:.2f} x the parse ({cost.wall:.1f} s, {cost.megabytes:.0f} MB)")
        report("a later answer, in a new process", f"{measure(seek, root).wall / floor:.2f} x the parse")

        session, times = Session(str(root), resident=True), []
        for question in ["an answer that loads everything", *QUESTIONS]:
            started = time.perf_counter()
            session.answer("seek", {"pattern": question, "mode": "semantic"}, Caller())
            times.append(time.perf_counter() - started)
        session.close()
        warm = median(times[1:])
        report("a warm answer, median", f"{warm / floor:.4f} x the parse ({warm * 1000:.0f} ms)")
        report(
            "words and vectors on disk",
            f"{sum(path.stat().st_size for path in root.glob('.graphmind/*.npz')) / 1e6:.0f} MB",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("ranking").add_argument("data", type=Path)
    commands.add_parser("speed")
    arguments = parser.parse_args()
    ranking(arguments.data) if arguments.command == "ranking" else speed()
