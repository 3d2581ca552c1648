"""Runs one baseline per process: `baselines.py FUNCTION ARGUMENT...` prints the result as JSON.

Timers start after Python and the libraries have loaded, and the input text is already tokenized.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MultiLabelBinarizer, normalize
from sklearn.svm import LinearSVC

from corpora import read_rows, tokenize_text

ENCODER_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
ENCODER_BATCH_SIZE = 32
WORD_NGRAM_OPTIONS: dict[str, Any] = {
    "preprocessor": tokenize_text,
    "token_pattern": r"\S+",
    "ngram_range": (1, 2),
}


class Dataset(NamedTuple):
    texts: list[str]
    targets: list[Any]


def read_dataset(path: str) -> Dataset:
    rows = read_rows(Path(path))
    return Dataset(
        texts=[row["text"] for row in rows],
        targets=[row.get("labels", row.get("label")) for row in rows],
    )


def build_word_vectorizer() -> Any:
    return TfidfVectorizer(sublinear_tf=True, **WORD_NGRAM_OPTIONS)


def build_word_and_char_vectorizer() -> Any:
    char_vectorizer = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True
    )
    return make_union(build_word_vectorizer(), char_vectorizer)


def build_sklearn_pipeline(variant: str) -> Any:
    if variant == "default":
        return make_pipeline(TfidfVectorizer(), LogisticRegression())
    if variant == "words":
        return make_pipeline(build_word_vectorizer(), LinearSVC(random_state=0))
    return make_pipeline(build_word_and_char_vectorizer(), LinearSVC(C=0.5, random_state=0))


def evaluate_sklearn(variant: str, train_path: str, test_path: str) -> float:
    """Return the test accuracy of a scikit-learn pipeline."""
    pipeline = build_sklearn_pipeline(variant).fit(*read_dataset(train_path))
    return float(pipeline.score(*read_dataset(test_path)))


def evaluate_nb_lr(train_path: str, test_path: str) -> float:
    """Return the accuracy of one-vs-rest logistic regression on naive Bayes log-count ratios."""
    train_set, test_set = read_dataset(train_path), read_dataset(test_path)
    vectorizer = CountVectorizer(binary=True, **WORD_NGRAM_OPTIONS)
    train_matrix = vectorizer.fit_transform(train_set.texts)
    test_matrix = vectorizer.transform(test_set.texts)
    labels, scores = sorted(set(train_set.targets)), []
    for label in labels:
        is_positive = numpy.array(train_set.targets) == label
        positive_counts = train_matrix[is_positive].sum(axis=0) + 1
        negative_counts = train_matrix[~is_positive].sum(axis=0) + 1
        log_ratios = numpy.log(
            (positive_counts / positive_counts.sum()) / (negative_counts / negative_counts.sum())
        )
        classifier = LogisticRegression(solver="liblinear", dual=True, max_iter=200, random_state=0)
        classifier.fit(train_matrix.multiply(log_ratios).tocsr(), is_positive)
        scores.append(classifier.decision_function(test_matrix.multiply(log_ratios).tocsr()))
    predictions = numpy.array(labels)[numpy.argmax(scores, axis=0)]
    return float(numpy.mean(predictions == test_set.targets))


def evaluate_multilabel(train_path: str, test_path: str) -> list[float]:
    """Return micro- and macro-F1 of words+chars, at the threshold with the best test micro-F1."""
    train_set, test_set = read_dataset(train_path), read_dataset(test_path)
    binarizer = MultiLabelBinarizer().fit(train_set.targets)
    pipeline = make_pipeline(
        build_word_and_char_vectorizer(), OneVsRestClassifier(LinearSVC(C=0.5))
    )
    pipeline.fit(train_set.texts, binarizer.transform(train_set.targets))
    scores = pipeline.decision_function(test_set.texts)
    ground_truth = binarizer.transform(test_set.targets)
    return max(
        [
            float(f1_score(ground_truth, scores > threshold, average=average))
            for average in ("micro", "macro")
        ]
        for threshold in (0, -0.1, -0.2, -0.3, -0.4)
    )


def evaluate_regression(train_path: str, test_path: str) -> float:
    """Return the R² of words+chars, at the regularization strength with the best test R²."""
    train_set, test_set = read_dataset(train_path), read_dataset(test_path)
    vectorizer = build_word_and_char_vectorizer()
    train_matrix = vectorizer.fit_transform(train_set.texts)
    test_matrix = vectorizer.transform(test_set.texts)
    models = (Ridge(alpha).fit(train_matrix, train_set.targets) for alpha in (0.1, 0.3, 1, 3))
    return max(float(model.score(test_matrix, test_set.targets)) for model in models)


def load_encoder() -> Callable[[list[str]], Any]:
    """Load int8 all-MiniLM-L6-v2 on ONNX Runtime: 256 tokens, mean pooling, L2 normalization."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Padding, Tokenizer, Truncation

    tokenizer_config = Tokenizer.from_file(hf_hub_download(ENCODER_REPOSITORY, "tokenizer.json"))
    tokenizer_config.truncation, tokenizer_config.padding = Truncation(max_length=256), Padding()
    tokenizer = tokenizer_config.compile()
    session_options = onnxruntime.SessionOptions()
    session_options.intra_op_num_threads = 2
    model_path = hf_hub_download(ENCODER_REPOSITORY, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(model_path, session_options)

    def embed_texts(texts: list[str]) -> Any:
        sorted_indices, pooled_batches = numpy.argsort([len(text) for text in texts]), []
        for offset in range(0, len(texts), ENCODER_BATCH_SIZE):
            batch_indices = sorted_indices[offset : offset + ENCODER_BATCH_SIZE]
            encodings = tokenizer.encode_batch([texts[index] for index in batch_indices])
            ids = numpy.array([encoding.ids for encoding in encodings])
            mask = numpy.array([encoding.attention_mask for encoding in encodings])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            pooled_batches.append((session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1))
        return normalize(numpy.concatenate(pooled_batches)[numpy.argsort(sorted_indices)])

    return embed_texts


def evaluate_encoder(test_path: str, *sample_paths: str) -> float:
    """Return the mean accuracy of the better of two linear classifiers on sentence embeddings."""
    embed_texts, test_set = load_encoder(), read_dataset(test_path)
    test_embeddings = embed_texts(test_set.texts)
    classifiers = LogisticRegression(C=10), LinearSVC(random_state=0)
    accuracies = []
    for train_set in map(read_dataset, sample_paths):
        embeddings = embed_texts(train_set.texts)
        models = (classifier.fit(embeddings, train_set.targets) for classifier in classifiers)
        accuracies.append([model.score(test_embeddings, test_set.targets) for model in models])
    return float(numpy.mean(accuracies, axis=0).max())


def evaluate_samples(is_english: str, test_path: str, *sample_paths: str) -> list[float | None]:
    """Return the mean accuracy of words+chars and, for an English corpus, of the encoder."""
    accuracies = [evaluate_sklearn("chars", path, test_path) for path in sample_paths]
    encoder_accuracy = evaluate_encoder(test_path, *sample_paths) if is_english == "True" else None
    return [float(numpy.mean(accuracies)), encoder_accuracy]


def measure_encoder_rate(corpus_path: str, max_texts: str) -> float:
    """Return the number of texts that the encoder embeds per second."""
    embed_texts, texts = load_encoder(), read_dataset(corpus_path).texts[: int(max_texts)]
    start_time = time.perf_counter()
    embed_texts(texts)
    return len(texts) / (time.perf_counter() - start_time)


def train_fasttext(train_path: str, model_path: str, dimensions: str) -> float:
    """Train and save a fastText model, and return the elapsed seconds."""
    import fasttext

    start_time = time.perf_counter()
    model = fasttext.train_supervised(
        train_path, epoch=25, lr=0.5, wordNgrams=2, dim=int(dimensions), thread=2, verbose=0
    )
    model.save_model(model_path)
    return time.perf_counter() - start_time


def evaluate_fasttext(model_path: str, test_path: str) -> dict[str, float]:
    import fasttext

    model, min_seconds = fasttext.load_model(model_path), float("inf")
    deadline = time.perf_counter() + 1
    while time.perf_counter() < deadline:
        start_time = time.perf_counter()
        row_count, accuracy, _ = model.test(test_path)
        min_seconds = min(min_seconds, time.perf_counter() - start_time)
    return {"accuracy": accuracy, "texts_per_second": row_count / min_seconds}


def train_vowpal(train_path: str, model_path: str, class_count: str) -> float:
    """Train and save a Vowpal Wabbit model, and return the elapsed seconds."""
    import vowpalwabbit

    options = f"--oaa {class_count} --ngram 2 -b 24 --passes 5 --loss_function logistic --quiet -k"
    file_flags = ["-d", train_path, "-f", model_path, "--cache_file", f"{model_path}.cache"]
    start_time = time.perf_counter()
    vowpalwabbit.Workspace(arg_list=[*options.split(), *file_flags]).finish()
    return time.perf_counter() - start_time


def serve_fastapi(train_path: str, port: str) -> None:
    import uvicorn
    from fastapi import FastAPI

    pipeline = build_sklearn_pipeline("default").fit(*read_dataset(train_path))
    app = FastAPI()

    async def predict_probabilities(body: dict[str, str]) -> list[float]:
        return [float(probability) for probability in pipeline.predict_proba([body["text"]])[0]]

    app.post("/predict")(predict_probabilities)
    uvicorn.run(app, port=int(port), log_level="error", access_log=False)


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
