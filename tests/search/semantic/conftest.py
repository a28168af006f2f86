import json
import socket
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphmind import Workspace
from tests.projects import write_project

SHOP = '''
=== shop/basket.py
"""What a customer has picked."""


class Basket:
    """Holds items until checkout."""

    def add_item(self, item):
        self.items.append(item)

    def total(self):
        return sum(item.price for item in self.items)
=== shop/payments.py
from shop.basket import Basket


def charge_card(basket: Basket, card):
    """Take money from a credit card."""
    return card.debit(basket.total())


def refund(order):
    """Give the money back."""
    return order.card.credit(order.amount)
=== shop/shipping.py
class Courier:
    def total(self):
        return len(self.parcels)


def track_parcel(number):
    """Where a parcel is on its way to the door."""
    return Courier().parcels[number]
=== shop/login.py
def check_password(user, password):
    """Compare a password with the stored hash."""
    return user.hash == hash(password)
=== tests/test_payments.py
from shop.payments import charge_card, refund


def test_charge_card():
    """Charge a card, and take money from a credit card."""
    assert charge_card(basket, card) == charge_card(basket, card)
=== notes/weather.txt
Deliveries stop in a storm.

Snow closes the mountain road, and the depot sends nothing that day.
'''


class Project:
    def __init__(self, root, workspace):
        self.root, self.workspace = root, workspace

    def ask(self, question, **options):
        return self.workspace.call("seek", pattern=question, mode="semantic", effort="scan", all=True, **options)

    def places(self, question, **options):
        return [(node["path"], node["match_line"]) for node in self.ask(question, **options)["nodes"]]

    def embed(self):
        from graphmind.index.manager import IndexManager
        from graphmind.search.semantic.search import embed_all

        index_manager = IndexManager(self.root)
        try:
            index_manager.refresh()
            return embed_all(index_manager)
        finally:
            index_manager.close()

    def packs(self, kind):
        return sorted((self.root / ".graphmind").glob(f"{kind}-*.npz"))

    def add_filler(self, count):
        """More definitions than one question will embed."""
        text = "".join(f"def step_{number}(value):\n    return value + {number}\n\n\n" for number in range(count))
        (self.root / "steps.py").write_text(text)


@pytest.fixture
def shop(tmp_path):
    write_project(tmp_path / "shop", SHOP)
    with Workspace(tmp_path / "shop") as workspace:
        yield Project(tmp_path / "shop", workspace)


@pytest.fixture
def lexical(monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "off")


@pytest.fixture
def refusing_url():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


class Handler(BaseHTTPRequestHandler):
    """`POST /api/embed` as Ollama documents it, and `POST /v1/embeddings` as OpenAI does."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server = self.server
        server.requests.append({"path": self.path, "authorization": self.headers["Authorization"], **body})
        if server.script and (scripted := server.script.pop(0)):
            return scripted(self)
        texts = body["input"]
        if self.path not in ("/api/embed", "/v1/embeddings"):
            return self.fail(404, "no such route")
        if server.key and self.headers["Authorization"] != f"Bearer {server.key}":
            return self.fail(401, f"Incorrect API key provided: {self.headers['Authorization']}")
        if body["model"] == "absent":
            return self.fail(404, "model 'absent' not found")
        if not 0 < len(texts) <= 2048 or "" in texts:
            return self.fail(400, "invalid input")
        if len(texts) > server.max_texts or max(map(len, texts)) > server.max_characters:
            return self.fail(server.refusal, "input is too large to process")
        vectors = [server.vector(body["model"], text) for text in texts]
        if self.path == "/api/embed":
            return self.reply(200, {"model": body["model"], "embeddings": vectors, "prompt_eval_count": 1})
        data = [{"object": "embedding", "index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        # Only `index` ties a vector to its text.
        return self.reply(200, {"object": "list", "data": data[::-1], "model": body["model"], "usage": {}})

    def do_HEAD(self):
        self.server.requests.append({"path": self.path, "authorization": self.headers["Authorization"]})
        self.reply(500, b"")

    do_GET = do_HEAD

    def fail(self, status, message, code=None, **headers):
        error = message if self.path == "/api/embed" else {"message": message, "type": "error", "code": code}
        self.reply(status, {"error": error}, **headers)

    def reply(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content_Type": "application/json", "Content_Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.key, self.dimensions = [], None, 1000
        self.max_texts, self.max_characters, self.refusal = 2048, 10**6, 400
        self.script = []  # What to do with the next requests instead; None answers as usual.

    def vector(self, model, text):
        """A bag of words that knows one synonym. Each model lays it out differently."""
        vector = [0.0] * self.dimensions
        for word in text.replace("reimburse", "refund").split():
            vector[int(sha256(f"{model} {word}".encode()).hexdigest(), 16) % self.dimensions] += 1
        return vector

    @property
    def texts(self):
        return [text for request in self.requests for text in request["input"]]


@pytest.fixture
def server():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ollama(server, monkeypatch):
    monkeypatch.setenv("GRAPHMIND_EMBED", "ollama")
    monkeypatch.setenv("GRAPHMIND_EMBED_URL", server.url)
    return server
