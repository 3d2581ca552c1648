"""Tests of cleartext HTTP/2 (h2c), which Cloud Run and Envoy use."""

import httpx
from conftest import ADMIN_TOKEN, Server


def test_http2_connection_is_reusable_after_a_rejected_request(server: Server) -> None:
    with httpx.Client(base_url=server.url, http1=False, http2=True, trust_env=False) as client:
        assert client.post("/train", content=b"x" * 500).status_code == 401
        single_response = client.post("/predict", json={"text": "nigeria"})
        batch_response = client.post("/predict", json={"texts": ["mother"] * 50_000})
        models_response = client.get("/models", headers={"Authorization": f"Bearer {ADMIN_TOKEN}"})

    assert (single_response.http_version, single_response.json()["label"]) == ("HTTP/2", "spam")
    assert len(batch_response.json()["results"]) == 50_000
    assert models_response.json()["models"][0]["name"] == "default"
