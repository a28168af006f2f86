import os
import socket
import threading

import httpx2
import numpy as np
import pytest

from graphmind.base.errors import UsageError
from graphmind.retrieval import remote_model as remote
from graphmind.retrieval.embedder import open_model
from graphmind.retrieval.models import ModelError, ModelSettings
from tests.processes import run


@pytest.fixture(params=["ollama", "openai"])
def provider(request, server, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", request.param)
    monkeypatch.setenv("GRAPHMIND_EMBED_URL", server.url + ("/v1/" if request.param == "openai" else ""))
    monkeypatch.setenv("GRAPHMIND_EMBED_MODEL", "small")
    return request.param


@pytest.fixture
def pauses(monkeypatch):
    pauses = []
    monkeypatch.setattr(remote, "sleep", pauses.append)
    return pauses


def embed(texts):
    model = open_model(ModelSettings.from_environment())
    try:
        return model.embed(texts)
    finally:
        model.close()


def failing(status, message="try later", **more):
    return lambda handler: handler.fail(status, message, **more)


def test_texts_go_in_batches_and_come_back_in_order(provider, server):
    texts = [f"text {number}" for number in range(150)]
    assert np.array_equal(embed(texts), [server.vector("small", text) for text in texts])
    assert [len(request["input"]) for request in server.requests] == [64, 64, 22]
    assert {(request["path"], request["model"]) for request in server.requests} == {
        ("/api/embed" if provider == "ollama" else "/v1/embeddings", "small")
    }


def test_the_server_decides_what_a_word_means(provider, server, shop):
    answer = shop.ask("reimburse")
    assert answer["nodes"][0]["match_text"] == "def refund(order):"
    assert not answer.get("warning")


def test_passing_failures_are_retried_with_growing_pauses(provider, server, pauses):
    server.script = [None, failing(500), lambda handler: handler.connection.close(), failing(503)]
    assert len(embed(["text"] * 65)) == 65
    assert pauses == [0.25, 0.5, 1]
    assert [len(request["input"]) for request in server.requests] == [64, 1, 1, 1, 1]


def test_retry_after_is_obeyed_unless_it_is_too_long(provider, server, pauses):
    server.script = [failing(429, Retry_After=3)]
    embed(["text"])
    server.script = [failing(429, "slow down", Retry_After=600)]
    with pytest.raises(ModelError, match="429: slow down"):
        embed(["text"])
    assert pauses == [3]


def test_retries_end(provider, server, pauses):
    server.script = [failing(502, "no upstream")] * 9
    with pytest.raises(ModelError, match="502: no upstream"):
        embed(["text"])
    assert len(server.requests) == 4


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_refusal_is_not_retried(provider, server, status):
    server.script = [failing(status, "not for you")]
    with pytest.raises(ModelError, match=f"{status}: not for you"):
        embed(["text"])
    assert len(server.requests) == 1


def test_an_empty_account_is_not_retried(provider, server):
    server.script = [
        lambda handler: handler.reply(429, {"error": {"message": "over quota", "code": "insufficient_quota"}})
    ]
    with pytest.raises(ModelError, match="over quota"):
        embed(["text"])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("vectors", "message"),
    [
        ([[1.0]] * 3, "3 vectors for 2 texts"),
        ([[1.0], [1.0, 2.0]], "different lengths"),
        ([[], []], "empty"),
        (["a", "b"], "not answer with"),
    ],
)
def test_wrong_vectors_are_refused(provider, server, vectors, message):
    body = {
        "embeddings": vectors,
        "data": [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)],
    }
    server.script = [lambda handler: handler.reply(200, body)]
    with pytest.raises(ModelError, match=message):
        embed(["one", "two"])


def test_a_page_or_a_redirect_is_no_answer(provider, server):
    server.script = [
        lambda handler: handler.reply(200, b"<html>"),
        lambda handler: handler.reply(307, b"", Location=f"{server.url}/other"),
    ]
    for message in ("did not answer with embeddings", "307"):
        with pytest.raises(ModelError, match=message):
            embed(["text"])
    assert len(server.requests) == 2


def test_a_silent_server_times_out(provider, server, monkeypatch):
    monkeypatch.setattr(remote, "TIMEOUT", httpx2.Timeout(0.2))
    over = threading.Event()
    server.script = [lambda handler: over.wait(10)]
    with pytest.raises(ModelError, match="did not answer"):
        embed(["text"])
    over.set()


def test_the_key_is_sent_and_never_shown(provider, server, monkeypatch):
    server.key = "right-key"
    monkeypatch.setenv("GRAPHMIND_EMBED_KEY", "right-key")
    assert len(embed(["text"])) == 1
    monkeypatch.setenv("GRAPHMIND_EMBED_KEY", "wrong-key")
    with pytest.raises(ModelError, match="401: Incorrect API key") as raised:
        embed(["text"])
    assert "wrong-key" not in str(raised.value)


def test_openais_key_goes_to_no_other_server_and_chooses_nothing(provider, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    embed(["text"])
    assert server.requests[0]["authorization"] is None
    monkeypatch.delenv("GRAPHMIND_EMBED_URL")
    assert ModelSettings.from_environment().key == ("for-openai" if provider == "openai" else "")
    monkeypatch.delenv("GRAPHMIND_EMBED")
    assert ModelSettings.from_environment().provider == "local"


def test_a_failure_gives_a_lexical_answer_and_is_not_repeated_at_once(provider, server, shop, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED_MODEL", "absent")
    for _ in range(2):
        answer = shop.ask("track a parcel")
        assert answer["nodes"][0]["path"] == "shop/shipping.py"
        assert "lexical" in answer["warning"] and "model 'absent' not found" in answer["warning"]
    assert len(server.requests) == 1


def test_a_server_that_is_down_is_named(provider, shop, monkeypatch, refusing_url):
    monkeypatch.setenv("GRAPHMIND_EMBED_URL", refusing_url)
    assert refusing_url in shop.ask("track a parcel")["warning"]
    with pytest.raises(ModelError, match=refusing_url):
        shop.embed()


@pytest.mark.parametrize(
    ("provider_name", "url", "message"),
    [("olama", "", "must be one of"), ("", "http://", "which API"), ("ollama", "file:///models", "http or https")],
)
def test_bad_settings_are_named(shop, monkeypatch, provider_name, url, message):
    monkeypatch.setenv("GRAPHMIND_EMBED", provider_name)
    monkeypatch.setenv("GRAPHMIND_EMBED_URL", url)
    with pytest.raises(UsageError, match=message):
        shop.ask("track a parcel")


def test_openais_base_url_gets_the_key_unless_our_own_url_is_set(server, monkeypatch, refusing_url):
    monkeypatch.setenv("GRAPHMIND_EMBED", "openai")
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-gateway")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("https_proxy", refusing_url)
    embed(["text"])
    monkeypatch.setenv("OPENAI_BASE_URL", refusing_url)
    monkeypatch.setenv("GRAPHMIND_EMBED_URL", f"{server.url}/v1")
    embed(["text"])
    assert [request["authorization"] for request in server.requests] == ["Bearer for-the-gateway", None]


def test_no_secret_in_code_notes_or_questions_is_sent(ollama, shop):
    (shop.root / "local.py").write_text('# The vault.\nDB_PASSWORD: str = "marmalade"\n')
    (shop.root / "credentials.yaml").write_text("password: gooseberry\n")
    shop.workspace.call("memory.add", text="Staging is slow. <private>orchard</private> Card 4111 1111 1111 1111.")
    shop.workspace.call("memory.search", query="staging with token=rhubarb")
    shop.ask("where is password=quince checked")
    sent = " ".join(ollama.texts)
    assert all(word in sent for word in ("vault", "credentials", "slow", "checked"))
    assert [word for word in ("marmalade", "gooseberry", "orchard", "4111", "rhubarb", "quince") if word in sent] == []


@pytest.mark.parametrize("status", [400, 413, 422, 500])
def test_a_limit_on_the_batch_is_found_once(provider, server, status):
    server.max_texts, server.refusal = 10, status
    texts = [f"text {number}" for number in range(100)]
    assert np.array_equal(embed(texts), [server.vector("small", text) for text in texts])
    assert [len(request["input"]) for request in server.requests] == [64, 32, 16, *[8] * 12, 4]


def test_texts_that_a_server_drops_silently_are_sent_again(provider, server):
    server.script = [lambda handler: handler.reply(200, {"embeddings": [[1.0]], "data": [{"embedding": [1.0]}]})]
    assert np.array_equal(embed(["one", "two"]), [server.vector("small", "one"), server.vector("small", "two")])


def test_a_limit_on_length_cuts_long_texts_and_keeps_batches_large(provider, server):
    server.max_characters = 300
    texts = [f"text {number}" + " long" * 200 * (number % 50 == 7) for number in range(500)]
    vectors = embed(texts)
    assert np.array_equal(vectors[:7], [server.vector("small", text) for text in texts[:7]])
    assert np.array_equal(vectors[7], server.vector("small", texts[7][: len(texts[7]) // 4]))
    assert len(vectors) == 500 and len(server.requests) < 30


def test_a_server_that_refuses_everything_is_given_up(provider, server, shop):
    server.max_texts = 0
    done = run(shop.root, "index", "--embed")
    assert done.returncode == 1 and "400: input is too large" in done.stderr and len(server.requests) < 12


@pytest.fixture
def behind_proxy(monkeypatch):
    """Every request goes to the proxy, so the server's name is never looked up."""

    def configure(url):
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("ALL_PROXY", url)
        monkeypatch.setenv("GRAPHMIND_EMBED", "ollama")
        monkeypatch.setenv("GRAPHMIND_EMBED_URL", "http://embedder.invalid")

    return configure


@pytest.mark.parametrize("speaks_socks", [True, False])
def test_a_socks_proxy_is_used_or_its_failure_named(server, behind_proxy, speaks_socks):
    def serve(listener):
        connection, address = listener.accept()
        with connection:
            connection.recv(100)
            connection.sendall(b"\x05\x00" if speaks_socks else b"HTTP/1.1 400 Bad Request\r\n\r\n")
            if speaks_socks and b"embedder.invalid" in connection.recv(300):
                connection.sendall(b"\x05\x00\x00\x01" + bytes(6))
                server.finish_request(connection, address)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=(listener,), daemon=True).start()
        behind_proxy(f"socks5h://127.0.0.1:{listener.getsockname()[1]}")
        if speaks_socks:
            assert np.array_equal(embed(["text"]), [server.vector("all-minilm", "text")])
        else:
            with pytest.raises(ModelError, match="did not answer"):
                embed(["text"])


def test_a_proxy_of_an_unknown_kind_gives_a_lexical_answer(shop, behind_proxy, refusing_url):
    behind_proxy(refusing_url.replace("http://", "socks4://me:marmalade@"))
    warning = shop.ask("track a parcel")["warning"]
    assert "lexical" in warning and "ALL_PROXY" in warning and "marmalade" not in warning
