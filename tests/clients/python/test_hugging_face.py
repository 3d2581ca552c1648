"""Compatibility tests for huggingface_hub's InferenceClient with its default settings."""

import pytest
from conftest import SPAM_PROBABILITIES, Server
from huggingface_hub import InferenceClient
from huggingface_hub.errors import HfHubHTTPError


@pytest.mark.parametrize(("text", "spam_probability"), SPAM_PROBABILITIES.items())
def test_labels_are_sorted_by_descending_probability(
    server: Server, text: str, spam_probability: float
) -> None:
    predictions = InferenceClient(model=f"{server.url}/hf/default").text_classification(text)

    expected_labels = ["spam", "ham"] if spam_probability > 0.5 else ["ham", "spam"]
    assert [prediction.label for prediction in predictions] == expected_labels
    scores = {prediction.label: prediction.score for prediction in predictions}
    assert scores == pytest.approx({"spam": spam_probability, "ham": 1 - spam_probability}, abs=1e-4)


def test_top_k_is_applied_and_a_hugging_face_token_is_ignored(server: Server) -> None:
    server.train_model("tickets")
    client = InferenceClient(model=f"{server.url}/hf/tickets", token="hf_not_a_real_token")

    predictions = client.text_classification("Please refund this invoice", top_k=2)

    assert len(predictions) == 2
    assert predictions[0].label == "billing"


def test_an_unknown_model_is_named_in_the_error(server: Server) -> None:
    with pytest.raises(HfHubHTTPError) as exception_info:
        InferenceClient(model=f"{server.url}/hf/absent").text_classification("Win cash")

    assert exception_info.value.response.status_code == 404
    assert "absent" in (exception_info.value.server_message or "")
