"""Tests the dependencies and the version of the installed wheel."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import tomllib
from conftest import TrainedModelFactory, run_cli

import termwise


class Crate(NamedTuple):
    name: str
    version: str


def test_package_has_no_required_dependencies(get_trained_model: TrainedModelFactory, tmp_path: Path) -> None:
    install_directory = Path(termwise.__file__).parent
    for directory in (install_directory, *install_directory.parent.glob("termwise-*.dist-info")):
        (tmp_path / directory.name).symlink_to(directory)
    script = (
        "import sys, termwise; print(termwise.load(sys.argv[1]).predict('late parcel')); termwise.Classifier"
    )
    command_line = [sys.executable, "-S", "-c", script, str(get_trained_model("classes").model_path)]
    process = subprocess.run(command_line, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert process.stdout == "shipping\n"
    assert "termwise.Classifier requires scikit-learn" in process.stderr


def test_package_version_matches_the_cli() -> None:
    assert run_cli("--version").split() == ["termwise", termwise.__version__]


def test_locked_crate_versions_match_the_cli() -> None:
    """Different crate versions could tokenize or train differently. To fix, copy Cargo.lock to python/."""

    def read_locked_crates(directory: Path) -> set[Crate]:
        lockfile = tomllib.loads((directory / "Cargo.lock").read_text())
        return {Crate(crate["name"], crate["version"]) for crate in lockfile["package"]}

    package_directory = Path(__file__).parents[1]
    cli_crates = read_locked_crates(package_directory.parent)
    cli_crate_names = {crate.name for crate in cli_crates}
    assert {
        crate for crate in read_locked_crates(package_directory) if crate.name in cli_crate_names
    } <= cli_crates
