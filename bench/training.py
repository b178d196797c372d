"""`training`: the run time of a workload under `train`, and the instructions that three realistic trainings save."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tarfile
from collections.abc import Callable, Sequence
from pathlib import Path

from . import sources
from .builds import Build, Pgo
from .cross import link_flags
from .programs import CONTAINERS, HOSTS, LIBDEFLATE, LIBWEBP, LUA, MINIZ_OXIDE, Program
from .settings import LINUX
from .workspace import Command, Workspace, emptied, print_header, print_row, run

TIMED_PROGRAMS = (LUA, LIBDEFLATE, LIBWEBP, CONTAINERS, MINIZ_OXIDE)
RUN_COUNT = 15
CLANG = {"CC": "clang-22", "CXX": "clang++-22"}


def measure_cpu_seconds(command: Command, directory: Path, raw_directory: Path) -> float:
    environment = {**os.environ, "LLVM_PROFILE_FILE": str(raw_directory / "%m.profraw")}
    process = subprocess.Popen(
        command, cwd=directory, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed with wait status {status}")
    return usage.ru_utime + usage.ru_stime


def export_training_build(workspace: Workspace, build: Build, is_atomic: bool) -> Path:
    directory = emptied(build.folder / ("train-atomic" if is_atomic else "train"))
    train: Command = [workspace.profport, "train", directory / "app.profpack", "--dir", directory / "state"]
    train = [*train, "--export", directory / "export", "--"]
    if build.program.is_rust:
        cargo = ["cargo", "build", "--release", f"--target-dir={directory / 'target'}"]
        flags = "-Cllvm-args=-instrprof-atomic-counter-update-all=false" * (not is_atomic)
        run([*train, *cargo], build.create_package(), {"RUSTFLAGS": flags})
    else:
        compiles = build.compile_commands(directory, ["-fprofile-update=single"] * (not is_atomic))
        link = [*build.driver, "-fuse-ld=lld-22", *(command[-1] for command in compiles), *link_flags(LINUX)]
        script = "\n".join(map(shlex.join, [*compiles, [*link, "-o", str(directory / "program")]]))
        run([*train, "sh", "-ec", script], build.root)
    return directory / "export" / "program"


def measure_slowdowns(workspace: Workspace, program: Program) -> list[float]:
    """Returns the CPU time under `train`, without and with atomic counters, divided by that of plain instrumentation."""
    build = Build(workspace, program, LINUX)
    images = [build.image(Pgo("generate", "profile-generate"))]
    images += [export_training_build(workspace, build, is_atomic) for is_atomic in (False, True)]
    commands = [build.command(image, program.training) for image in images]
    raw_directory = emptied(build.folder / "timed-raw")
    runs = [[measure_cpu_seconds(command, build.root, raw_directory) for command in commands] for _ in range(RUN_COUNT)]
    plain_seconds, *train_seconds = map(min, zip(*runs, strict=True))
    return [seconds / plain_seconds for seconds in train_seconds]


def create_counter_command(log: Path) -> list[str]:
    return ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null", f"--log-file={log}"]


def read_instruction_count(log: Path) -> int:
    return int(re.findall(r"I +refs: +([\d,]+)", log.read_text())[-1].replace(",", ""))


def create_train_command(workspace: Workspace, workloads: Sequence[str]) -> Command:
    return [workspace.profport, "train", "app.profpack", *(f"--run={workload}" for workload in workloads), "--"]


def create_use_command(workspace: Workspace) -> Command:
    return [workspace.profport, "use", "app.profpack", "--max-loss=10", "--"]


NGINX_CONFIGURATION = """daemon off; worker_processes 2; events {}
http { server { listen 127.0.0.1:%d; location /pixel { empty_gif; add_header Request "$request_uri"; } } }"""
HTTP_CLIENT = """import http.client, sys, time
for index in range(int(sys.argv[2])):
    for attempt in range(0 if index % 50 else 200):
        connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
        try:
            connection.connect()
            break
        except ConnectionRefusedError:
            time.sleep(0.05)
    path = ["/index.html", f"/pixel?request={index}", "/50x.html"][index % 3]
    connection.request("GET", path, headers={"User-Agent": "client", "Accept": "*/*"})
    connection.getresponse().read()
"""


def measure_nginx(workspace: Workspace, directory: Path) -> list[int]:
    """Trains a master and two forked workers, all of which end by SIGKILL."""
    shutil.copytree(
        sources.debian_source("nginx", "1.22.1", workspace.folder / "sources"), directory, dirs_exist_ok=True
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    (directory / "logs").mkdir()
    (directory / "bench.conf").write_text("user root;" * (os.geteuid() == 0) + NGINX_CONFIGURATION % port)
    (directory / "client.py").write_text(HTTP_CLIENT)
    run(
        [
            directory / "configure",
            "--with-cc-opt=-O2 -w -g0",
            "--without-http_rewrite_module",
            "--without-http_gzip_module",
        ],
        directory,
        CLANG,
    )
    server, client = "objs/nginx -p . -c bench.conf", f"{sys.executable} client.py {port}"

    def count_instructions(prefix: Command) -> int:
        run([*prefix, "make", "-B", f"-j{workspace.jobs}"], directory, CLANG)
        counter = shlex.join(create_counter_command(directory / "count.log"))
        run(["sh", "-c", f"{counter} {server} -g 'master_process off;' & {client} 10000; kill $!; wait"], directory)
        return read_instruction_count(directory / "count.log")

    plain_count = count_instructions([])
    workload = f"setsid {server} & {client} 3000; kill -KILL -$!"
    run([*create_train_command(workspace, [workload]), "make", "-B", f"-j{workspace.jobs}"], directory, CLANG)
    return [plain_count, count_instructions(create_use_command(workspace))]


def measure_pulldown_cmark(workspace: Workspace, directory: Path) -> list[int]:
    """Trains a workspace with `cargo test`, and measures its executable on this project's documentation."""
    members = {"pulldown-cmark": "0.13.0", "pulldown-cmark-escape": "0.11.0"}
    for name, version in members.items():
        shutil.copytree(sources.crate(name, version, workspace.folder / "sources"), directory / name)
    # The published manifest of one member points at the registry for the other.
    (directory / "Cargo.toml").write_text(
        f'[workspace]\nresolver = "2"\nmembers = {list(members)}\n'
        '[patch.crates-io]\npulldown-cmark-escape.path = "pulldown-cmark-escape"\n'
    )
    pages = sorted((HOSTS.parent.parent / "docs").rglob("*.md"))
    (directory / "input.md").write_text("\n".join(page.read_text() for page in pages))
    options = ["--release", f"-j{workspace.jobs}"]

    def count_instructions(prefix: Command) -> int:
        run([*prefix, "cargo", "build", *options], directory)
        run(
            [*create_counter_command(directory / "count.log"), "target/release/pulldown-cmark", "-T", "input.md"],
            directory,
        )
        return read_instruction_count(directory / "count.log")

    plain_count = count_instructions([])
    run([*create_train_command(workspace, []), "cargo", "test", *options], directory)
    return [plain_count, count_instructions(create_use_command(workspace))]


UJSON_WORKLOAD = """import multiprocessing, pathlib, sys, ujson
text = pathlib.Path(sys.argv[1]).read_text()
def convert(index):
    return len(ujson.dumps(ujson.loads(text)))
if sys.argv[2] == "pool":
    with multiprocessing.Pool(2) as pool:
        pool.map(convert, range(20))
else:
    for index in range(int(sys.argv[2])):
        convert(index)
"""


def measure_ujson(workspace: Workspace, directory: Path) -> list[int]:
    """Trains an extension module that only the workers of a `multiprocessing.Pool` call."""
    run([sys.executable, "-m", "venv", "venv"], directory)
    python = directory / "venv" / "bin" / "python"
    run([python, "-m", "pip", "download", "--no-deps", "--no-binary=ujson", "ujson==6.1.0"], directory)
    with tarfile.open(directory / "ujson-6.1.0.tar.gz") as archive:
        archive.extractall(directory)
    (directory / "workload.py").write_text(UJSON_WORKLOAD)
    workload = [str(python), "workload.py", "ujson-6.1.0/tests/sample.json"]
    install: Command = [python, "-m", "pip", "install", "--force-reinstall", "--no-cache-dir", "./ujson-6.1.0.tar.gz"]

    def count_instructions(prefix: Command) -> int:
        """Subtracts the interpreter's start."""
        run([*prefix, *install], directory, CLANG)
        counts = []
        for round_count in ("0", "20"):
            run(
                [*create_counter_command(directory / "count.log"), *workload, round_count],
                directory,
                {"PYTHONHASHSEED": "0"},
            )
            counts.append(read_instruction_count(directory / "count.log"))
        return counts[1] - counts[0]

    plain_count = count_instructions([])
    run([*create_train_command(workspace, [shlex.join([*workload, "pool"])]), *install], directory, CLANG)
    return [plain_count, count_instructions(create_use_command(workspace))]


TRIALS: dict[str, Callable[[Workspace, Path], list[int]]] = {
    "nginx": measure_nginx,
    "pulldown-cmark": measure_pulldown_cmark,
    "ujson": measure_ujson,
}
PARTS = ("slowdown", *TRIALS)


def print_report(workspace: Workspace, parts: Sequence[str]) -> None:
    if "slowdown" in parts:
        print_header(["program"], ["without atomic counters", "`train`"])
        for program in TIMED_PROGRAMS:
            print_row(program.name, *(f"{factor:.2f}" for factor in measure_slowdowns(workspace, program)))
    print_header(["program"], ["instructions without PGO", "with `use`", "saved"])
    for name in filter(parts.__contains__, TRIALS):
        plain_count, optimized_count = TRIALS[name](workspace, emptied(workspace.folder / "training" / name))
        print_row(name, f"{plain_count:,}", f"{optimized_count:,}", f"{1 - optimized_count / plain_count:.1%}")
