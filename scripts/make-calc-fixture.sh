#!/usr/bin/env bash
# Rebuilds the profile and binaries in fixtures/calc from its src/.
# Needs an x86-64 Linux host with clang-22, lld-22, llvm-22 and libclang-rt-22-dev, but no Windows SDK.
set -euo pipefail

fixture=$(cd "$(dirname "$0")/../fixtures/calc" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# The source path is part of a static function's name, so it must not depend on the checkout.
cp "$fixture"/src/* "$work"
cd "$work"

flags=(-O2 -std=c++17 -fno-rtti -fno-exceptions)
msvc=(--target=x86_64-pc-windows-msvc)
link_dll=(lld-link-22 /dll /noentry /nodefaultlib /noimplib /brepro)

clang++-22 "${flags[@]}" -fprofile-generate -c calc.cpp -o linux.o
clang++-22 -O2 -c train.cpp
clang++-22 -fprofile-generate linux.o train.o -o train
LLVM_PROFILE_FILE=train.profraw ./train >/dev/null
llvm-profdata-22 merge train.profraw -o "$fixture/linux.profdata"
cp linux.o "$fixture/linux-instrumented.o"

clang++-22 "${msvc[@]}" "${flags[@]}" -fprofile-generate -c calc.cpp -o instrumented.obj
clang-22 "${msvc[@]}" -O2 -c runtime.c -o runtime.obj
"${link_dll[@]}" instrumented.obj runtime.obj /out:windows-instrumented.dll

clang++-22 "${msvc[@]}" "${flags[@]}" -c calc.cpp -o plain.obj
"${link_dll[@]}" plain.obj /out:windows-plain.dll

install -m 644 windows-instrumented.dll windows-plain.dll "$fixture"

# The .profunit files are left alone: they show that later releases read what earlier ones wrote.
clang++-22 "${flags[@]}" -fprofile-generate -gline-tables-only -gcolumn-info -fdebug-compilation-dir=. \
  -mllvm -print-after=pgo-instr-gen,ctx-instr-gen -c calc.cpp -o linux.o 2>"$fixture/linux.ll"
