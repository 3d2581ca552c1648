"""Compatibility tests for tritonclient[http], which sends texts as binary tensors by default."""

from collections.abc import Iterator

import numpy as np
import pytest
from conftest import SPAM_PROBABILITIES, Server
from tritonclient.http import InferenceServerClient, InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException


@pytest.fixture
def client(server: Server) -> Iterator[InferenceServerClient]:
    with InferenceServerClient(server.address) as client:
        yield client


def build_text_inputs(**options: bool) -> list[InferInput]:
    tensor = InferInput("text", [len(SPAM_PROBABILITIES)], "BYTES")
    tensor.set_data_from_numpy(np.array(list(SPAM_PROBABILITIES), dtype=object), **options)
    return [tensor]


def test_health_and_metadata(client: InferenceServerClient) -> None:
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.is_model_ready("default")
    assert not client.is_model_ready("absent")
    assert client.get_server_metadata()["name"] == "termwise"
    inputs = client.get_model_metadata("default")["inputs"]
    assert inputs == [{"name": "text", "datatype": "BYTES", "shape": [-1]}]


@pytest.mark.parametrize("options", [{}, {"binary_data": False}], ids=["binary", "json"])
def test_inference_returns_labels_and_probabilities(
    client: InferenceServerClient, options: dict[str, bool]
) -> None:
    result = client.infer("default", build_text_inputs(**options))

    assert result.as_numpy("label").tolist() == [b"spam", b"ham", b"spam"]
    assert result.as_numpy("classes").tolist() == [b"ham", b"spam"]
    expected = [[1 - probability, probability] for probability in SPAM_PROBABILITIES.values()]
    np.testing.assert_allclose(result.as_numpy("probabilities"), expected, atol=1e-4)


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
def test_compressed_requests_and_json_outputs(client: InferenceServerClient, algorithm: str) -> None:
    outputs = [InferRequestedOutput("label", binary_data=False)]

    result = client.infer(
        "default", build_text_inputs(), outputs=outputs, request_compression_algorithm=algorithm
    )

    assert result.get_output("label")["data"] == ["spam", "ham", "spam"]


def test_request_selects_the_output_and_model_version(client: InferenceServerClient) -> None:
    result = client.infer(
        "default", build_text_inputs(), model_version="1", outputs=[InferRequestedOutput("uncertain")]
    )

    assert result.as_numpy("uncertain")[[0, 2]].tolist() == [False, True]
    assert result.as_numpy("label") is None


def test_an_unknown_model_is_named_in_the_error(client: InferenceServerClient) -> None:
    with pytest.raises(InferenceServerException, match="absent"):
        client.infer("absent", build_text_inputs())
