"""Counts the S3 requests of an idle replica, using an in-memory S3 mock."""

import contextlib
import os
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import ClassVar, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from corpora import Corpora
from servers import start_termwise
from tables import print_header, print_row

WARMUP_SECONDS, MEASUREMENT_SECONDS = 100, 600
MODEL_COUNTS = 1, 200
# The prices are those of S3 Standard in us-east-1.
DOLLARS_PER_1000_REQUESTS = {"GET": 0.0004, "LIST": 0.005, "PUT": 0.005}
WEIGHT_TABLE = {"labels": ["ham", "spam"], "weights": {"free": {"spam": 1}}}


class RequestKey(NamedTuple):
    bucket: str
    operation: str


class MockS3Handler(BaseHTTPRequestHandler):
    objects: ClassVar[dict[str, bytes]] = {}
    request_counts: ClassVar[Counter[RequestKey]] = Counter()

    def write_response(self, operation: str, status: int, body: bytes = b"") -> None:
        bucket = urlsplit(self.path).path.split("/")[1]
        self.request_counts[RequestKey(bucket, operation)] += 1
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        if url.query:
            listing = self.list_objects(url.path, dict(parse_qsl(url.query)))
            self.write_response("LIST", 200, listing.encode())
        else:
            status = 200 if url.path in self.objects else 404
            self.write_response("GET", status, self.objects.get(url.path, b""))

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_PUT(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_conflict = "If-None-Match" in self.headers and self.path in self.objects
        if not is_conflict:
            self.objects[self.path] = body
        self.write_response("PUT", 412 if is_conflict else 200)

    def list_objects(self, bucket_path: str, query: dict[str, str]) -> str:
        prefix, entries = query.get("prefix", ""), set()
        for key in (path.removeprefix(f"{bucket_path}/") for path in list(self.objects)):
            if (
                key.startswith("/")
                or not key.startswith(prefix)
                or key <= query.get("start-after", "")
            ):
                continue
            segment, delimiter, _ = key.removeprefix(prefix).partition("/")
            entries.add(
                f"<CommonPrefixes><Prefix>{prefix}{segment}/</Prefix></CommonPrefixes>"
                if delimiter and "delimiter" in query
                else f"<Contents><Key>{key}</Key><Size>1</Size>"
                "<LastModified>2100-01-01T00:00:00Z</LastModified></Contents>"
            )
        return f"<ListBucketResult>{''.join(sorted(entries))}</ListBucketResult>"

    def log_message(self, *_: object) -> None:
        """Disable the access log."""


def record_idle_requests() -> None:
    """Run one replica per entry of `MODEL_COUNTS`, and count its requests after the warm-up."""
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), MockS3Handler) as s3_server,
        contextlib.ExitStack() as exit_stack,
    ):
        threading.Thread(target=s3_server.serve_forever, daemon=True).start()
        os.environ.update(
            AWS_ENDPOINT=f"http://127.0.0.1:{s3_server.server_port}",
            AWS_ACCESS_KEY_ID="key",
            AWS_SECRET_ACCESS_KEY="secret",
        )
        for model_count in MODEL_COUNTS:
            store_url = f"s3://models-{model_count}"
            server = exit_stack.enter_context(start_termwise("--store", store_url))
            for model_index in range(model_count):
                server.post_json(f"/models/m{model_index}/versions", WEIGHT_TABLE)
        time.sleep(WARMUP_SECONDS)
        MockS3Handler.request_counts.clear()
        time.sleep(MEASUREMENT_SECONDS)


def benchmark_idle_replica(_: Corpora) -> None:
    record_idle_requests()
    print_header("Models", *DOLLARS_PER_1000_REQUESTS, "Dollars per 30 days")
    for model_count in MODEL_COUNTS:
        request_counts = {
            operation: MockS3Handler.request_counts[RequestKey(f"models-{model_count}", operation)]
            for operation in DOLLARS_PER_1000_REQUESTS
        }
        cost = sum(
            DOLLARS_PER_1000_REQUESTS[operation] * request_count / 1000
            for operation, request_count in request_counts.items()
        )
        monthly_cost = cost * 30 * 86400 / MEASUREMENT_SECONDS
        print_row(str(model_count), *map(str, request_counts.values()), f"{monthly_cost:.2f}")
