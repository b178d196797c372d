#!/usr/bin/env bash
# Runs profport.exe under Wine with real Windows builds of clang, Ninja, CMake, Cargo, rustc and sccache, on packs that
# were trained on Linux. scripts/test-platforms.sh calls it, and .ci/run installs the tools.
# usage: run.sh PROFPORT FOLDER_OF_PROFPORT.EXE LINK_ARGUMENT...
set -euo pipefail
here=$(dirname "$(realpath "$0")")
linux=$1 programs=$2 tools=${PROFPORT_TOOLS:-/opt}/profport-windows
link=("${@:3}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

win() {
  local path=Z:$1
  echo "${path//\//\\}"
}

# Debian's `wine` script complains of wine32 on standard error.
wine() {
  timeout 300 /usr/lib/wine/wine64 "$@" </dev/null
}

# expect WHAT COMMAND...: leaves what it printed in `said`.
expect() {
  if "${@:2}" >"$work/said" 2>&1; then
    echo "Under Wine, $1."
  else
    tail -n 20 "$work/said"
    tail -n 1 "$work/log"
    echo "FAILED: $1" >&2
    exit 1
  fi
}

says() {
  "${@:2}" >"$work/printed" 2>&1 || true
  cat "$work/printed"
  grep -q -- "$1" "$work/printed"
}

never_says() {
  "${@:2}" >"$work/printed" 2>&1 && ! grep -- "$1" "$work/printed"
}

has_counts() {
  grep -aq call-graph-profile "$@"
}

set_temporary() {
  for variable in TEMP TMP; do wine reg add 'HKCU\Environment' /f /v $variable /d "$(win "$1")" >/dev/null; done
}

leaves_nothing() {
  ! find "$work" -name .profport -prune -o -type d -regex '.*/[.]?profport-[^/]*' -print | grep .
}

mkdir -p "$work/bin" "$work/linux"
for mode in clang: clang++:--driver-mode=g++ clang-cl:--driver-mode=cl; do
  x86_64-w64-mingw32-gcc-posix -municode -DMODE="\"${mode#*:}\"" "$here/clang.c" -o "$work/bin/${mode%:*}.exe"
  printf '#!/bin/sh\nexec "%s" clang %s "$@"\n' "$tools/linux/ziglang/zig" "${mode#*:}" >"$work/linux/${mode%:*}"
done
chmod +x "$work"/linux/*
x86_64-w64-mingw32-gcc-posix "$here/break.c" -o "$work/bin/break.exe"

temporary="$work/Jöhn Doe/Temp"
mkdir -p "$temporary"
: >"$work/log"
WINEPATH=$(for folder in "$programs" "$work/bin" "$tools"/{rust/Library/bin,wheels/{ziglang,bin,cmake/data/bin}}; do printf '%s;' "$(win "$folder")"; done)
PROFPORT_LOG=$(win "$work/log")
export WINEPATH PROFPORT_LOG LC_ALL=C.UTF-8 NO_COLOR=1
unset CC CXX CARGO_TARGET_DIR RUSTUP_TOOLCHAIN CARGO RUSTC
set_temporary "$temporary"
on_linux() { PROFPORT_LOG='' "$@"; }

c_family() {
  mkdir "$work/my prôject" && cd "$work/my prôject"
  cp "$here/../../fixtures/routes/program.c" .
  cp program.c shapes.cpp
  train() { on_linux "$linux" train "my äpp.profpack" --run "$1" -- sh -c 'clang-22 -O2 program.c -o c; clang++-22 -O2 shapes.cpp -o cxx' 2>/dev/null; }
  train './c; ./cxx'
  local use=(wine profport use "my äpp.profpack") target=--target=x86_64-w64-windows-gnu
  printf 'cmake_minimum_required(VERSION 3.20)\nproject(app C CXX)\nadd_library(app OBJECT program.c shapes.cpp)\n' >CMakeLists.txt
  local settings=(-G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Generic -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++
    -DCMAKE_{C,CXX}_COMPILER_FORCED=1 -DCMAKE_C_FLAGS="$target -fopenmp" -DCMAKE_CXX_FLAGS="$target")
  expect "CMake configures around shims" "${use[@]}" -- cmake -B build "${settings[@]}"
  expect "Ninja builds with the pack" "${use[@]}" --max-loss 5 -- cmake --build build
  expect "one unit takes the pipe" grep -q '^pipe: .*shapes.cpp' "$work/log"
  expect "one takes the other route" grep -q '^aside: .*program.c' "$work/log"
  expect "the receipts pass" wine profport check "my äpp.profpack"
  expect "they pass on Linux too" "$linux" check "my äpp.profpack"
  expect "a second build does nothing" says 'no work to do' "${use[@]}" -- ninja -C build
  train './c; ./cxx; ./cxx'
  expect "a new pack compiles both again, even without profport around" says '\[2/2\]' wine ninja -C build

  local call
  for call in "clang $target -O2 -fopenmp -c program.c" "clang++ $target -O2 -c shapes.cpp" \
    "clang-cl --target=x86_64-pc-windows-msvc /Brepro /O2 /EHsc /c shapes.cpp -fms-compatibility-version=19.33"; do
    read -ra words <<<"$call -o same.o"
    on_linux "$linux" use "my äpp.profpack" -- "$work/linux/${words[0]}" "${words[@]:1}"
    mv same.o linux.o
    "${use[@]}" -- "${words[@]}"
    expect "${words[0]} makes the object of a Linux host" cmp same.o linux.o
  done

  mkdir "öut put"
  printf '/c /MP /O2 /Z7 /Fo"öut put/" program.c shapes.cpp\r\n' | iconv -t UTF-16 >msbuild.rsp
  expect "shims are made without any special right" wine profport shims "my äpp.profpack" -o "my shims" clang-cl
  expect "a shim takes two sources in UTF-16" wine 'my shims\clang-cl.exe' @msbuild.rsp
  expect "the first has counts" has_counts "öut put/program.obj"
  expect "so has the second" has_counts "öut put/shapes.obj"
  seq -f '/Ithird_party\library%g\include' 1300 >long.rsp
  expect "a command may have 40,000 characters" "${use[@]}" -- clang-cl /O2 /openmp /c program.c @long.rsp
  local deep
  deep=$(printf 'a-folder-with-a-long-name/%.0s' {1..11})
  mkdir -p "$deep"
  expect "a path may pass 260 characters" "${use[@]}" --receipts "$deep/receipts" -- clang++ -O2 -MD -c shapes.cpp -o "$deep/shapes.o"
  expect "a trial may write to NUL" "${use[@]}" -- clang -O2 -c program.c -o NUL
  for name in emcc.bat armclang.cmd; do
    printf '@clang --target=aarch64-linux-android24 %%*\r\n' >"$work/bin/$name"
    "${use[@]}" -- "${name%.*}" -O2 -c shapes.cpp -o "$name.o"
    expect "$name is found through PATHEXT" has_counts "$name.o"
  done

  SCCACHE_DIR=$(win "$work/sccache")
  export SCCACHE_DIR SCCACHE_SERVER_PORT=$((20000 + $$ % 10000)) SCCACHE_IDLE_TIMEOUT=120
  # sccache itself cannot probe clang-cl in a folder whose name is not ASCII.
  set_temporary "$work"
  wine sccache --start-server >/dev/null 2>&1
  for _ in 1 2; do
    rm -rf cached.obj cached
    expect "sccache stands behind profport" "${use[@]}" --receipts cached -- sccache clang-cl /nologo /O2 /showIncludes /Focached.obj -c shapes.cpp
  done
  expect "the second call was a hit" says '^Cache hits  *1' wine sccache --stop-server
  set_temporary "$temporary"
  expect "with its receipt" says 'The build applied' wine profport check "my äpp.profpack" cached --max-loss 100

  echo 'constexpr int spin() { for (int i = 0; i < 2000000000; i++) {} return 0; } constexpr int slow = spin();' >slow.cpp
  BROKEN='profport use linux.profpack -- clang++ -O2 -fconstexpr-steps=2000000000 -c slow.cpp'
  cp "my äpp.profpack" linux.profpack
  export BROKEN
  expect "Ctrl-Break stops a compile" wine break.exe
  expect "nothing is left behind by clang" leaves_nothing
}

rust() {
  mkdir -p "$work/my cräte"/{src,dep/src,.cargo} && cd "$work/my cräte"
  printf '[package]\nname = "app"\nedition = "2021"\n[dependencies]\ndep.path = "dep"\n' >Cargo.toml
  printf '[package]\nname = "dep"\nedition = "2021"\n' >dep/Cargo.toml
  echo 'fn main() {}' >dep/build.rs
  echo '#[inline(never)] pub fn hot(i: u32) -> u32 { if i % 3 == 0 { std::hint::black_box(i); 7 } else { i } }' >dep/src/lib.rs
  echo 'fn main() { println!("{}", (0..std::env::args().len() as u32 * 9999).map(dep::hot).sum::<u32>()) }' >src/main.rs
  train() { on_linux "$linux" train app.profpack --dir linux/.profport -- cargo run -q --release --target-dir linux -- "$@" 2>/dev/null; }
  local sum word flags=()
  sum=$(train)
  for word in "${link[@]}"; do
    if [[ -e ${word#/libpath:} ]]; then word=${word%%/[!l]*}$(win "$(realpath "${word#/libpath:}")"); fi
    flags+=("'-Clink-arg=$word',")
  done
  printf "[target.x86_64-pc-windows-msvc]\nlinker = 'rust-lld'\nrustflags = [%s]\n" "${flags[*]}" >.cargo/config.toml
  local use=(wine profport use app.profpack --max-loss 5 -- cargo build --release)
  expect "Cargo builds with the pack" "${use[@]}"
  expect "the program runs" says "$sum" wine 'target\release\app.exe'
  expect "a second build compiles nothing" never_says Compiling "${use[@]}"
  train twice >/dev/null
  expect "a new pack compiles it again" says 'Compiling dep' "${use[@]}"
  expect "the receipts pass" wine profport check app.profpack
  { printf '%s\r\n' dep/src/lib.rs -O --crate-type=lib && seq -f '--cfg=a_rather_long_name_%g' 1500; } >long.args
  expect "rustc takes 40,000 characters from a file" wine profport use app.profpack -- rustc @long.args
  expect "nothing is left behind by Cargo" leaves_nothing
}

c_family
rust
