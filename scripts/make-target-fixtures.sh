#!/usr/bin/env bash
# Rebuilds the binaries and debug files in fixtures/targets from its src/. Needs clang-22, lld-22 and llvm-22.
set -euo pipefail

fixture=$(cd "$(dirname "$0")/../fixtures/targets" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$fixture/src/library.cpp" "$work"
cd "$work"

compile() {
  clang++-22 -O2 -fno-exceptions -fvisibility=hidden -ffile-compilation-dir=. -fno-ident -c library.cpp "$@"
}

compile --target=x86_64-linux-gnu -g -fPIC -o linux.o
ld.lld-22 -shared --compress-debug-sections=zlib linux.o -o library.so

compile --target=x86_64-pc-windows-msvc -g -gno-codeview-command-line -o windows.obj
lld-link-22 /dll /noentry /noimplib /brepro /debug /opt:icf /map /pdbaltpath:library.pdb '/pdbsourcepath:C:\src' \
  windows.obj /out:library.dll

for arch in arm64 x86_64; do
  compile --target=$arch-apple-macos13 -o $arch.o
  ld64.lld-22 -dylib -arch $arch -platform_version macos 13 13 -no_adhoc_codesign -x $arch.o -o $arch.dylib
done
llvm-lipo-22 -create arm64.dylib x86_64.dylib -segalign arm64 8 -segalign x86_64 8 -output universal.dylib

compile --target=i686-w64-windows-gnu -fprofile-generate -o instrumented.obj
compile --target=i686-w64-windows-gnu -flto -o bitcode.obj
llvm-ar-22 rc instrumented.a instrumented.obj bitcode.obj

install -m 644 library.{so,dll,pdb,map} universal.dylib instrumented.a "$fixture"
