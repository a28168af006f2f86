"""The flags and recipes of mpg's manual that search."""

import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphmind import UsageError
from graphmind.frontends.mpg.flags import FLAGS, parse
from tests.processes import run

SRC = "src/auth/login.ts src/db.test.ts src/db.ts src/old.py"
TYPESCRIPT = "src/auth/login.ts src/db.test.ts src/db.ts test/smoke.ts top.ts"


@pytest.mark.parametrize(
    ("line", "sources"),
    [
        ("TODO --in src/ test/", f"{SRC} test/smoke.ts"),
        ("TODO -i test/ top.ts", "top.ts test/smoke.ts"),
        ("TODO --in src/,test/", f"{SRC} test/smoke.ts"),
        ("TODO src/ test/", f"{SRC} test/smoke.ts"),
        ("TODO --in '**/*.ts'", TYPESCRIPT),
        ("TODO --in '*.ts' '*/*.js'", "top.ts dist/out.js"),
        ("TODO --in=top.ts", "top.ts"),
        ("TODO --in . --include '*.ts'", TYPESCRIPT),
        ("TODO --in . --type ts", TYPESCRIPT),
        ("TODO --in src --exclude '*.test.ts' --exclude 'src/auth/**'", "src/db.ts src/old.py"),
        ("TODO --in 'src/*.ts' --exclude '*.test.ts'", "src/db.ts"),
        ("hidden|built --in .", ""),
        ("hidden|built --in . --hidden", ".hidden/note.md"),
        ("hidden|built --in . --no-ignore", "dist/out.js"),
        ("'todo TOP' --in . -I", "top.ts"),
        ("'todo TOP' --in . --ignore-case", "top.ts"),
        ("'todo TOP' --in .", ""),
        ("poo --in . -w", ""),
        ("pool --in . --word", "src/db.test.ts src/db.ts"),
        ("'open(user' --in . -F", "src/auth/login.ts"),
        ("rate.limit --in . --fixed-strings", ""),
        ("'login.*return' --in . -U", "src/auth/login.ts"),
        ("'user.*return' --in . --multiline", "src/auth/login.ts"),
        ("'login.*return' --in .", ""),
        ("TODO --in src --sort recent", "src/old.py src/db.test.ts src/db.ts src/auth/login.ts"),
        ("TODO --in src --sort oldest -n 2", "src/auth/login.ts src/db.ts"),
        ("TODO --in src --sort recent -n 1", "src/old.py"),
        ("TODO --in src --sort default", SRC),
        ("sesion --in . --fuzzy", "src/auth/login.ts"),
        ("sess --in . --fuzzy -n 1", "src/auth/login.ts"),
        ("'rate.limit|JWT' --in . --fuzzy", "README.md src/auth/login.ts"),
        ("ProvdierContxt --in . --fuzzy --effort scan --clip 30", "README.md"),
        # The manual's own example is three edits away, and finds nothing in mpg either.
        ("PrvderiContext --in . --fuzzy --effort scan --clip 30", ""),
    ],
)
def test_which_files_match(mpg, line, sources):
    assert mpg.found(line) == sources


def test_paths_text_and_patterns_may_come_from_files_stdin_and_the_environment(mpg, monkeypatch):
    (mpg.root / "files.txt").write_bytes(b"\xef\xbb\xbf# sources\r\nsrc\\db.ts\r\n\r\n./-weird-name\r\n")
    (mpg.root / "-weird-name").write_text("TODO -x\n")
    assert mpg.found("TODO --in @files.txt") == "src/db.ts -weird-name"
    assert mpg.found("TODO --in ./-weird-name") == "-weird-name"
    assert mpg.found("TODO --in @-", "top.ts\n") == "top.ts"
    assert mpg("TODO --in @-", "").code == 1
    assert mpg("--in . -- -x").code == 0
    [node] = mpg.result("install", (mpg.root / "README.md").read_text())["nodes"]
    assert (node["source"], node["match_line"]) == ({"id": "stdin", "type": "stdin"}, 2)
    assert mpg.found("TODO --stdin --in top.ts", "TODO") == "top.ts stdin"
    (mpg.root / "p").write_bytes(b"\xef\xbb\xbfrate.limit\r\n\r\n")
    assert mpg.found("--pattern-file p --in src/") == "src/auth/login.ts"
    monkeypatch.setenv("MPG_PATTERN", "deprecated")
    assert (mpg.found("--in src/"), mpg.found("tune --in src/")) == ("src/old.py", "src/db.ts")


def test_a_command_runs_in_bash_and_must_succeed(mpg):
    shutil.rmtree(mpg.root / ".git")
    commit = "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m 'Fix an error'"
    subprocess.run(commit, shell=True, check=True)
    [node] = mpg.result("error --cmd 'git log --oneline -100'")["nodes"]
    assert node["source"] == {
        "id": "cmd:git log --oneline -100",
        "type": "command",
        "label": "$ git log --oneline -100",
    }
    assert node["match_text"].endswith("Fix an error")
    assert mpg.result("x2 --cmd 'echo x{1,2}'")["total_nodes"] == 1
    failed = mpg("x --cmd 'echo x; echo no >&2; exit 3'")
    assert (failed.code, failed.out) == (99, "") and "exit status 3: no" in failed.err


@pytest.mark.parametrize("flag", ["-u", "--url"])
def test_a_url_is_fetched(mpg, flag):
    class Docs(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"old\nthis is deprecated\n")

    with HTTPServer(("127.0.0.1", 0), Docs) as server:
        threading.Thread(target=server.handle_request).start()
        url = f"http://127.0.0.1:{server.server_port}/docs"
        [node] = mpg.result(f"deprecated {flag} {url}")["nodes"]
    assert (node["source"], node["context_before"]) == ({"id": url, "type": "url"}, ["old"])


# Each line of long.txt costs 10 tokens, and each hundredth matches.
@pytest.mark.parametrize(
    ("flags", "count", "above", "below"),
    [
        ("", 10, 20, 20),
        ("--effort scan", 40, 2, 2),
        ("-e normal", 30, 50, 50),
        ("-e auto", 30, 50, 50),
        ("-e deep", 40, 200, 200),
        ("--before 800", 10, 80, 20),
        ("--after 800", 10, 20, 80),
        ("-b 1 -a 0", 10, 1, 0),
        ("--max-nodes 20", 20, 20, 20),
        ("-n 30 --max-tokens 8000", 19, 20, 20),
        ("-n 30 --max-tokens 8000 --strategy deep", 19, 20, 20),
        ("--window-curve log", 10, 10, 10),
        ("--window-curve linear", 10, 16, 16),
        ("--clip 30", 10, 0, 0),
    ],
)
def test_how_many_nodes_there_are_and_how_large_the_third_is(mpg, flags, count, above, below):
    result = mpg.result(f"needle --in long.txt {flags}")
    node = result["nodes"][2]
    assert (result["total_nodes"], len(node["context_before"]), len(node["context_after"])) == (count, above, below)
    assert (node["start_line"], node["match_line"], node["end_line"]) == (251 - above, 251, 251 + below)
    assert node["tokens"] == 10 * (above + 1 + below)
    assert result["truncated"] == ("max-tokens" in flags)


def test_json_has_mpgs_fields_in_mpgs_order(mpg):
    ran = mpg("TODO --in src/ --format json --page 1 --page-size 5 --max-tokens 900")
    assert ran.out.startswith('{\n  "pattern": "TODO",\n') and " ".join(ran.json) == (
        "pattern effort strategy status total_nodes total_tokens page_tokens sources_count truncated nodes "
        "duration_ms before_tokens after_tokens max_nodes max_tokens pagination"
    )
    assert list(ran.json["nodes"][0].items()) == [
        ("id", 1),
        ("source", {"id": "$/src/auth/login.ts", "type": "file"}),
        ("match_line", 3),
        ("start_line", 1),
        ("end_line", 6),
        ("context_before", ["// Signs a user in.", "export function login(user) {"]),
        ("match_text", "  // TODO: add a rate limit"),
        ("context_after", ["  const session = open(user);", "  return session;", "}"]),
        ("match_spans", [[5, 9]]),
        ("tokens", 34),
    ]
    assert " ".join(ran.json["pagination"]) == "page page_size total_items total_pages has_next has_prev"


def test_pages_come_after_the_budget_and_clamp(mpg):
    last = mpg.result("needle long.txt -n 12 --page 9 --page-size 5")
    assert [(node["id"], node["match_line"]) for node in last["nodes"]] == [(1, 1051), (2, 1151)]
    assert list(last["pagination"].values()) == [3, 5, 12, 3, False, True]
    assert (last["total_tokens"], last["page_tokens"]) == (12 * 410, 2 * 410)
    assert len(mpg.result("needle long.txt -n 12 --page 1")["nodes"]) == 10
    assert len(mpg.result("needle long.txt -n 12 --page 1 --all")["nodes"]) == 12


def test_the_text_forms(mpg):
    line = "TODO --in src -b 1 -a 1 --max-tokens 30 --page 1 --page-size 1"
    assert re.sub(r"\d+ms", "0ms", mpg(line).out).splitlines() == [
        '<mpg result pattern="TODO" status=truncated nodes=2 tokens=~29 page_tokens=~23 effort=quick strategy=fill'
        " page=1 of 2 page_size=1 total_items=2>",
        "",
        "--- NODE 1 of 2 | $/src/auth/login.ts:3 | ~23 tokens ---",
        "2    export function login(user) {",
        "3 >>   // **TODO**: add a rate limit",
        "4      const session = open(user);",
        "",
        "--- TOTAL ---",
        "2 nodes | ~29 tokens | 2 sources | 0ms",
        "(truncated: hit --max-tokens budget)",
        "[page 1 of 2  next -> | 2 items | page_size=1] (more pages available — pass --page N)",
        "</mpg result>",
    ]
    assert mpg("TODO top.ts -f text").out == "\n$/top.ts:1\n1  // TODO top\n~3 tokens\n"
    assert mpg("TODO top.ts -f markdown").out == (
        "### `$/top.ts` line 1\n\n```typescript\n**1**  // TODO top\n```\n\n_3 tokens_\n\n"
    )
    assert "// \x1b[1;33mTODO\x1b[0m top" in mpg("TODO top.ts --color").out
    assert "\x1b" not in mpg("TODO --color --no-color", "TODO \x1b[2J").out


def test_the_envelope_for_agents(mpg):
    result = mpg("TODO --in src/ --format agent-json --no-fill").json
    assert len(result["nodes"]) == 4 and list((result | {"nodes": 4}).items()) == [
        ("status", "ok"),
        ("pattern", "TODO"),
        ("n_literal_matches", 4),
        ("n_fuzzy_matches", 0),
        ("fallback_used", None),
        ("warning", None),
        ("nodes", 4),
        ("next_suggestion", None),
        ("errors", []),
    ]
    assert mpg("needle . -f agent-json").json["fallback_used"] == "fill"
    assert "300 lines" in mpg("Bearer . -e scan --max-tokens 99 -f agent-json").json["warning"]
    nothing = mpg("zzz . -f agent-json")
    assert (nothing.code, nothing.json["status"]) == (1, "no_matches") and nothing.json["next_suggestion"]
    partial = mpg("TODO top.ts nowhere -f agent-json")
    assert (partial.code, partial.json["status"]) == (0, "partial") and "nowhere: no such file" in partial.err
    bad = mpg("( . -f agent-json")
    assert (bad.code, bad.json["status"]) == (2, "error") and "never closed" in bad.json["errors"][0]["message"]


def test_the_recipes_that_index_compact_and_ground(mpg):
    index = mpg("'JWT|Bearer|ProviderContext' --in . --effort scan --clip 30 --sort recent --page 1 --page-size 10").out
    assert "nodes=301" in index and index.count("plan.md:") == index.count("--- NODE") == 10
    compact = mpg(
        "'auth|JWT|Bearer|ProviderContext' --in conductor/tracks --effort scan --clip 30 --sort recent"
        " --window-curve log --max-tokens 2000 --format llm"
    ).out
    assert 1985 < int(re.search(r"status=truncated nodes=\d+ tokens=~(\d+)", compact)[1]) <= 2000
    assert "3 >> It has **auth**, by JWT" in mpg("auth --in . --effort quick --max-nodes 5").out
    deep = mpg.result("session --in src/auth/ --effort deep --max-tokens 16000")
    assert [(node["start_line"], node["match_line"], node["end_line"]) for node in deep["nodes"]] == [
        (1, 4, 6),
        (1, 5, 6),
    ]


def test_mpgs_defects_are_not_ours(mpg):
    [node] = mpg.result("hit -b 1", "first\nsecond\nthird\nžluť 😀 hit\n")["nodes"]
    assert (node["context_before"], node["context_after"], node["match_spans"]) == (["third"], [], [[7, 10]])
    assert node["tokens"] == 2 + 3
    [node] = mpg.result("hit --clip 2", "žluť hit žluť")["nodes"]
    assert (node["match_text"], node["match_spans"]) == ("…ť hit ž…", [[3, 6]])
    narrowed = mpg.result("needle long.txt --max-tokens 100")
    assert narrowed["status"] == "truncated" and 10 < narrowed["total_tokens"] <= 100
    none_fit = mpg("needle long.txt --max-tokens 1 --json")
    assert (none_fit.code, none_fit.json["status"], none_fit.json["nodes"]) == (0, "truncated", [])


def test_a_match_across_lines_is_one_node(mpg):
    [node] = mpg.result(r"'b\nc' -U", "a\nab\ncd\ne\n")["nodes"]
    assert (node["match_line"], node["match_text"], node["match_spans"]) == (2, "ab\ncd", [[1, 4]])
    assert "1    a\n2 >> a**b\n3 >> c**d\n4    e\n" in mpg(r"'b\nc' -U", "a\nab\ncd\ne\n").out


def test_wide_records_get_no_context_and_a_huge_line_is_cut(mpg):
    (mpg.root / "log.jsonl").write_text("".join(f"{'.' * 600} event{at}\n" for at in range(5)) + "." * 50_000 + "end")
    tuned = mpg.result("event2 log.jsonl")
    assert (tuned["auto_tune_applied"], tuned["before_tokens"], tuned["nodes"][0]["start_line"]) == (True, 0, 3)
    assert len(tuned["nodes"][0]["match_text"]) == 607
    assert mpg.result("event2 log.jsonl --no-auto-tune")["nodes"][0]["start_line"] == 2
    assert mpg.result("end log.jsonl")["nodes"][0]["match_text"].endswith("..end")


def test_discovery(mpg):
    assert mpg("--ls --in src/").out.split() == [f"$/{path}" for path in SRC.split()]
    assert "$/top.ts\n" in mpg("--tree").out and "dist" not in mpg("--tree").out
    assert mpg("--version").out == mpg("-v").out and mpg("-v").out.startswith("mpg 0.3.5")
    assert mpg("--help").out == mpg("x -h").out and all(name in mpg("-h").out for name in ("--mp-ttl", "MPG_PATTERN"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x --git", "Unknown argument: --git"),
        ("x . --max-nodes", "Missing value for --max-nodes"),
        ("x . -n many", "-n must be a non-negative integer, got: many"),
        ("x . --page-size 0", "page_size"),
        ("x . -e huge", "must be scan|quick|normal|deep|auto"),
        ("x . -f xml", "--format must be"),
        ("x . --type klingon", "no file type"),
        ("( .", "bad regex"),
        ("x . --fuzzy", "at least 2 characters"),
        ("--in .", "No pattern provided"),
        ("x", "No source provided"),
        ("x --pattern-file top.ts", "mutually exclusive"),
        ("--pattern-file nowhere --in .", "cannot read nowhere"),
        ("x --in @nowhere", "nowhere"),
        ("x --cmd 'touch ran' --mp-stash a b --mp-ttl soon", "not a length of time"),
        ("--mp-list --mp-drop a", "cannot be given together"),
        ("x . --mp-stash a b --mp-prune-keep 5", "--mp-prune-keep and --mp-stash cannot be given together"),
        ("tool-spec --format xml", "must be openai|anthropic|gemini"),
    ],
)
def test_bad_arguments_are_named(mpg, line, message):
    ran = mpg(line)
    assert (ran.code, ran.out) == (2, "") and ran.err.startswith("mpg: ") and message in ran.err
    assert not (mpg.root / "ran").exists()


@given(st.lists(st.sampled_from(sorted(FLAGS)) | st.text(max_size=5) | st.sampled_from(["--", "-n=", "9" * 5000])))
@settings(max_examples=100)
def test_any_words_parse_or_are_refused(words):
    try:
        assert parse(words)[0]
    except UsageError as error:
        assert str(error)


def test_any_command_line_ends_with_a_documented_code(palace):
    outside = ("cmd", "url", "http")
    names = [
        name
        for name, flag_spec in FLAGS.items()
        if flag_spec.keys not in outside and flag_spec.action not in ("serve", "entry")
    ]
    values = [
        "TODO",
        "auth",
        "perf",
        "src",
        "top.ts",
        "0",
        "1",
        "3",
        "",
        ",",
        "(",
        "[*",
        "@-",
        "@",
        "2h",
        "json",
        "é\n",
    ]
    flags = st.tuples(st.sampled_from(names), st.lists(st.sampled_from(values), max_size=3))

    @given(st.lists(st.sampled_from(values), max_size=2), st.lists(flags, max_size=3))
    @settings(max_examples=200)
    def check(start, rest):
        ran = palace([*start, *(word for name, words in rest for word in (name, *words))], "TODO\n")
        assert ran.code in (0, 1) or (ran.code in (2, 4) and ran.err.startswith("mpg: "))

    check()


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_node_can_start_the_entry_script(mpg, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    entry = mpg("--print-entry").out.strip()
    done = subprocess.run(["node", entry, "zzz", "--in", "src/", "--json"], capture_output=True, text=True)
    assert done.returncode == 1 and '"status": "no_matches"' in done.stdout


def test_the_real_program_reads_a_pipe_in_another_folder(mpg):
    done = run(mpg.root / "src", "mpg", "install", "--mp-stash", "docs", "How", stdin="how to install\n")
    assert done.returncode == 0 and "1 >> how to **install**" in done.stdout
    assert done.stderr == f'mpg: created stash "docs" (1 nodes, 4 tokens) at {mpg.path}\n'
