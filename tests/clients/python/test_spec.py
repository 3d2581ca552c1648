"""Runs schemathesis to check that no response has a 5xx status or violates openapi.yaml."""

import subprocess
from pathlib import Path

import pytest
from conftest import ADMIN_TOKEN, REPOSITORY_ROOT, Server


# DELETE operations run separately, because they would remove the model that the other operations need.
@pytest.mark.parametrize("filter_flag", ["--exclude-method", "--include-method"], ids=["others", "deletions"])
def test_responses_conform_to_the_openapi_spec(server: Server, tmp_path: Path, filter_flag: str) -> None:
    server.train_model("default")
    command = ["schemathesis", f"--config-file={REPOSITORY_ROOT}/tests/clients/schemathesis.toml", "run"]
    options = [
        f"--url={server.url}",
        f"--header=Authorization: Bearer {ADMIN_TOKEN}",
        f"{filter_flag}=DELETE",
    ]

    result = subprocess.run(
        [*command, f"{REPOSITORY_ROOT}/openapi.yaml", *options], cwd=tmp_path, check=False
    )

    assert result.returncode == 0
