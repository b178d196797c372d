"""Downloads from crates.io and from Debian. Neither the system's apt nor Cargo's copies are changed."""

import os
import tarfile
from pathlib import Path

from .workspace import Command, run


def crate(name: str, version: str, folder: Path) -> Path:
    root = folder / f"{name}-{version}"
    if not root.exists():
        folder.mkdir(parents=True, exist_ok=True)
        run(["cargo", "info", "--registry=crates-io", f"{name}@{version}"], folder)
        home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
        with tarfile.open(next(home.glob(f"registry/cache/*/{root.name}*.crate"))) as archive:
            archive.extractall(folder)
            # The archive's name may end in build metadata.
            (folder / archive.getnames()[0].split("/")[0]).rename(root)
    return root


def _apt(folder: Path, *options: str) -> Command:
    """An apt with lists of its own."""
    (folder / "lists" / "partial").mkdir(parents=True, exist_ok=True)
    own = [f"-oDir::Cache={folder}", f"-oDir::State::lists={folder / 'lists'}", "-oAPT::Sandbox::User=root"]
    return ["apt-get", "-qq", *own, *options]


def debian_source(package: str, version: str, folder: Path) -> Path:
    root = folder / f"{package}-{version}"
    if not root.exists():
        listed = run(["apt-get", "indextargets", "--format=$(REPO_URI)", "Origin: Debian", "Codename: bookworm"])
        apt = _apt(folder, f"-oDir::Etc::sourcelist={folder / 'sources.list'}", "-oDir::Etc::sourceparts=none")
        (folder / "sources.list").write_text(f"deb-src {listed.split()[0]} bookworm main\n")
        run([*apt, "update"])
        run([*apt, "source", "--download-only", package], folder)
        with tarfile.open(folder / f"{package}_{version}.orig.tar.gz") as archive:
            archive.extractall(folder)
    return root


def debian_binary(package: str, architecture: str, folder: Path) -> Path:
    root = folder / f"{package}-{architecture}"
    if not root.exists():
        lists = folder / architecture
        foreign = [f"-oAPT::{key}={architecture}" for key in ("Architecture", "Architectures")]
        apt = _apt(lists, *foreign, f"-oDir::State::status={os.devnull}")
        # A repository that is not needed may be unreachable. The download fails if Debian's was.
        run(["sh", "-c", '"$@" || true', "sh", *apt, "update"])
        run([*apt, "download", package], lists)
        run(["dpkg-deb", "--extract", next(lists.glob(f"{package}_*.deb")), root])
    return root
