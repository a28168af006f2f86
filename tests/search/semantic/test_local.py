"""With the real model, which the first of these downloads."""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

from graphmind.retrieval.embedder import open_model
from graphmind.retrieval.models import ModelSettings


@pytest.fixture(scope="module")
def model():
    return open_model(ModelSettings.from_environment())


@pytest.fixture
def folder(model, tmp_path):
    (tmp_path / "model").mkdir()
    for path, copy in zip(model.files, ("tokenizer.json", "model.onnx"), strict=True):
        shutil.copy(path, tmp_path / "model" / copy)
    return tmp_path / "model"


def seek(shop, question, **environment):
    command = [sys.executable, "-m", "graphmind", "-C", shop.root, "--warm", "off", "seek", question]
    done = subprocess.run(
        [*command, "--mode", "semantic", "--json"], env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("authenticate someone's credentials", "def check_password(user, password):"),
        ("a firm that transports mail", "class Courier:"),
        ("reimbursement of a purchase", "def refund(order):"),
    ],
)
def test_meaning_finds_what_shares_no_word(shop, question, line):
    answer = shop.ask(question, explain=True)
    assert answer["nodes"][0]["match_text"] == line and not answer.get("warning")


def test_nothing_relevant_gives_nothing(shop):
    assert shop.places("volcanic eruptions on Jupiter's moons") == []
    assert shop.places("qzxv wvkj") == []


def test_a_vector_does_not_depend_on_its_batch(model):
    assert np.array_equal(model.embed(["a parcel"])[0], model.embed(["a much longer text " * 99, "a parcel"])[1])


def test_a_cached_model_makes_no_request(model, shop, server):
    assert not seek(shop, "track a parcel", HF_ENDPOINT=server.url).get("warning")
    assert server.requests == []


def test_without_a_network_the_answer_is_lexical(shop, tmp_path, refusing_url):
    answer = seek(shop, "track a parcel", HF_ENDPOINT=refusing_url, HF_HUB_CACHE=str(tmp_path / "empty"))
    assert answer["nodes"][0]["path"] == "shop/shipping.py"
    assert "lexical" in answer["warning"] and "could not be fetched" in answer["warning"]


def test_a_failing_hub_is_asked_once_for_a_commit_and_told_nothing_else(shop, tmp_path, server):
    hub = {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "empty")}
    answer = seek(shop, "track a parcel", HF_TOKEN="hf_mine", HF_HUB_DISABLE_TELEMETRY="", **hub)
    (request,) = server.requests
    assert "lexical" in answer["warning"] and request["authorization"] is None
    assert re.fullmatch(r"/Xenova/all-MiniLM-L6-v2/resolve/[0-9a-f]{40}/onnx/model_quantized.onnx", request["path"])


def test_without_the_runtime_search_is_by_words_and_says_so(shop, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    answer = shop.ask("track a parcel")
    assert answer["nodes"][0]["path"] == "shop/shipping.py"
    assert "lexical" in answer["warning"] and "ONNX Runtime" in answer["warning"]
    shop.workspace.call("memory.add", text="Parcels leave at noon.")
    found = shop.workspace.call("memory.search", query="parcels")
    assert len(found["results"]) == 1 and "ONNX Runtime" in json.dumps(found)


def test_a_folder_is_known_by_its_files_and_not_its_name(model, folder, shop, monkeypatch):
    expected = shop.places("shopping cart")
    monkeypatch.setenv("GRAPHMIND_EMBED_MODEL", str(folder))
    assert shop.places("shopping cart") == expected
    assert open_model(ModelSettings.from_environment()).identity == model.identity
    with (folder / "tokenizer.json").open("a") as file:
        file.write("\n")
    assert open_model(ModelSettings.from_environment()).identity != model.identity


@pytest.mark.parametrize("name", ["model.onnx", "tokenizer.json"])
def test_a_damaged_or_incomplete_folder_is_named(folder, shop, monkeypatch, name):
    (folder / name).write_text("not this")
    monkeypatch.setenv("GRAPHMIND_EMBED_MODEL", str(folder))
    assert f"{folder} could not be loaded" in shop.ask("track a parcel")["warning"]
    (folder / name).unlink()
    assert "must be a folder with" in shop.embed()[1]
