"""Starts servers on the loopback interface, and load-tests them with wrk."""

import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from commands import Argument, run_command

ADMIN_TOKEN = "a-token-for-benchmarks-only"
WRK_SCRIPT = Path(__file__).with_name("cycle.lua")


@dataclass(frozen=True)
class Server:
    port: int
    pid: int
    startup_seconds: float

    def read_resident_mb(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6

    def send_request(
        self,
        path: str,
        body: bytes | None = None,
        method: str | None = None,
        allow_errors: bool = False,
    ) -> Any:
        """Return the JSON response. An HTTP error exits the process unless `allow_errors`."""
        headers = {"Authorization": f"Bearer {ADMIN_TOKEN}"}
        url = f"http://127.0.0.1:{self.port}{path}"
        request = urllib.request.Request(url, body, headers, method=method)
        try:
            with urllib.request.urlopen(request) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if not allow_errors:
                sys.exit(f"{path} returned HTTP {error.code}: {error.read().decode()}")
            return json.load(error)

    def post_json(self, path: str, body: Any) -> Any:
        return self.send_request(path, json.dumps(body).encode())

    def measure_request_rate(
        self,
        bodies: Sequence[Any],
        seconds: int = 2,
        connection_count: int = 32,
        path: str = "/predict",
        headers: Sequence[str] = (),
    ) -> float:
        """Return the requests per second while wrk, pinned to core 1, cycles through `bodies`."""
        url = f"http://127.0.0.1:{self.port}{path}"
        if not path.startswith("/predict"):
            headers = [*headers, f"Authorization: Bearer {ADMIN_TOKEN}"]
        wrk_flags = ["-t1", f"-c{connection_count}", f"-d{seconds}s", "-s", str(WRK_SCRIPT)]
        for header in headers:
            wrk_flags += ["-H", header]
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as bodies_file:
            bodies_file.writelines(json.dumps(body, ensure_ascii=False) + "\n" for body in bodies)
            bodies_file.flush()
            wrk_output = run_command(
                "taskset", "-c", 1, "wrk", *wrk_flags, url, "--", bodies_file.name
            ).stdout
        if "Non-2xx" in wrk_output or "Socket errors" in wrk_output:
            sys.exit(f"wrk reported failed requests to {url}:\n{wrk_output}")
        return float(re.findall(r"Requests/sec:\s*([\d.]+)", wrk_output)[0])


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def start_server(*command: Argument, cores: str = "0") -> Iterator[Server]:
    """Start a server pinned to `cores`. `{port}` in `command` is replaced with a free port."""
    port = find_free_port()
    arguments = [str(argument).replace("{port}", str(port)) for argument in command]
    pinned_command = ["taskset", "-c", cores, *arguments]
    environment = {**os.environ, "TERMWISE_ADMIN_TOKEN": ADMIN_TOKEN}
    start_time = time.perf_counter()
    with subprocess.Popen(pinned_command, env=environment, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(ConnectionRefusedError):
                    socket.create_connection(("127.0.0.1", port)).close()
                    break
                time.sleep(0.001)
            else:
                sys.exit(f"`{' '.join(pinned_command)}` exited before listening on port {port}")
            yield Server(port, process.pid, time.perf_counter() - start_time)
        finally:
            process.kill()


def start_termwise(*flags: Argument, cores: str = "0") -> contextlib.AbstractContextManager[Server]:
    return start_server("termwise", "serve", "--listen", "127.0.0.1:{port}", *flags, cores=cores)


@contextlib.contextmanager
def start_termwise_with_empty_store(cores: str = "0") -> Iterator[Server]:
    with (
        tempfile.TemporaryDirectory() as store_directory,
        start_termwise("--store", store_directory, cores=cores) as server,
    ):
        yield server
