"""Fixtures: a termwise server on an ephemeral port, whose default model has known weights."""

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
import requests

REPOSITORY_ROOT = Path(__file__).parents[3]
ADMIN_TOKEN = "test-admin-token"
SPAM_WEIGHT_TABLE = {
    "labels": ["ham", "spam"],
    "bias": {"spam": 0.1},
    "weights": {"mother": {"spam": -1.0}, "work": {"spam": -0.5}, "nigeria": {"spam": 3.0}},
}
# The expected spam probability of each text is the logistic function of the bias plus its term weights.
SPAM_PROBABILITIES = {"Mother Nigeria": 0.8909, "mother at work, café 😀": 0.1978, "": 0.5250}


@dataclass
class Server:
    address: str

    @property
    def url(self) -> str:
        return f"http://{self.address}"

    def send_request(self, method: str, path: str, **options: Any) -> requests.Response:
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        response = requests.request(method, self.url + path, headers=headers, timeout=120, **options)
        assert response.ok, response.text
        return response

    def train_model(self, model_name: str) -> None:
        corpus = (REPOSITORY_ROOT / "src/starter/rows.csv").read_bytes()
        path = f"/train?model={model_name}&wait=true&search=false&activate=always"
        self.send_request("POST", path, data=corpus)


@pytest.fixture
def server(tmp_path: Path) -> Iterator[Server]:
    command = [os.environ["TERMWISE"], "serve", "--listen", "127.0.0.1:0", "--store", "store"]
    environment = {"TERMWISE_ADMIN_TOKEN": ADMIN_TOKEN, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stderr
            address_matches = (re.search(r"listening on http://([\d.:]+)", line) for line in process.stderr)
            address = next(filter(None, address_matches))[1]
            # Drain stderr, because the server would block on logging once the pipe buffer is full.
            threading.Thread(target=process.stderr.read, daemon=True).start()
            server = Server(address)
            server.send_request("POST", "/models/default/versions", json=SPAM_WEIGHT_TABLE)
            yield server
        finally:
            process.kill()
