#!/usr/bin/env bash
# Type-checks profport for macOS, builds it for Windows, holds that build, under Wine, to the Linux one, and
# runs it there around real builds.
# Needs a Rust with the two targets below, clang-22, lld-22, Wine and MinGW's GCC, but no SDK.
# CROSS_RUST may name the bin folder of that Rust, if it is not the one on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD
work=$root/target/platforms
stand_ins=$root/bench/platforms
windows=x86_64-pc-windows-msvc
mkdir -p "$work/libraries"

# conda-forge's Rust has the other targets, but is a few releases behind. There these library features are still unstable.
features=fs_set_times,path_is_empty,result_option_map_or_default,str_from_utf16_endian,string_from_utf8_lossy_owned
features+=,strip_circumfix,trim_prefix_suffix
printf '#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec "$@" -Astable-features -Aunused-features "-Zcrate-attr=feature(%s)"\n' "$features" >"$work/enable-features"
chmod +x "$work/enable-features"

# cross COMMAND ARGUMENT...: the Cargo that has the other targets.
cross() {
  PATH=${CROSS_RUST:+$CROSS_RUST:}$PATH RUSTC_WORKSPACE_WRAPPER=$work/enable-features \
    cargo "$@" --quiet --locked --ignore-rust-version --target-dir "$work"
}

mingw_library() {
  x86_64-w64-mingw32-g++-posix "-print-file-name=$1"
}

# MinGW's start-up code and import libraries stand in for Microsoft's.
build_for_windows() {
  local name
  link=(-lldmingw /nodefaultlib "/libpath:$work/libraries" "$work/libraries/runtime.o")
  for name in advapi32 credui dbghelp kernel32 ntdll secur32 userenv ws2_32; do
    cp "$(mingw_library "lib$name.a")" "$work/libraries/$name.lib"
  done
  # The libc crate asks for it, and nothing calls into it.
  echo '!<arch>' >"$work/libraries/legacy_stdio_definitions.lib"
  clang-22 --target=x86_64-w64-windows-gnu -O2 -c "$stand_ins/msvc_runtime.c" -o "$work/libraries/runtime.o"
  for name in crt2.o libmingw32.a libmingwex.a libucrt.a libgcc.a; do
    link+=("$(mingw_library "$name")")
  done
  link+=(/alternatename:{__chkstk=___chkstk_ms,__image_base__=__ImageBase})
  link+=(/alternatename:{'??_7type_info@@6B@',__GSHandlerCheck,__report_rangecheckfailure}"=never_called")
  CARGO_ENCODED_RUSTFLAGS=-Clinker=lld-link-22$(printf '\x1f-Clink-arg=%s' "${link[@]}") cross build --target $windows
  x86_64-w64-mingw32-g++-posix -shared -static "$stand_ins/bcryptprimitives.def" \
    -o "$work/$windows/debug/bcryptprimitives.dll"
}

# agree OUTPUT ARGUMENT...: both builds write the same file, the Windows one from paths with drives and backslashes.
agree() {
  local output=$1 word spelled=()
  shift
  for word in "$@"; do
    if [[ -e ${word%/\*.*} ]]; then word=Z:$PWD/$word && word=${word//\//\\}; fi
    spelled+=("$word")
  done
  "$root/target/debug/profport" "$@" -o "linux/$output" >/dev/null
  wine "$work/$windows/debug/profport.exe" "${spelled[@]}" -o "windows\\$output" >/dev/null
  # Only the spelling of paths may differ.
  local has_path='/"path":/d; /merged\.\|my build/d'
  cmp <(sed "$has_path" "linux/$output") <(sed "$has_path" "windows/$output")
  echo "Under Wine, $1 gives the same $output."
}

cross check --target aarch64-apple-darwin
echo "profport type-checks for macOS."
cargo build --quiet --locked
build_for_windows

export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
scratch=$(mktemp -d)
trap 'wineserver --kill || true; rm -rf "$scratch"' EXIT
cd "$scratch"
# Wine's services must not inherit a pipe, and one server saves seconds for each command.
mkdir -p "$WINEPREFIX"
wineserver --persistent >/dev/null 2>&1
wine wineboot --init >/dev/null 2>&1
mkdir linux windows "my build" raw
cp "$root"/fixtures/calc/src/*.cpp .
cp "$root/fixtures/calc/windows-instrumented.dll" "my build/calc.dll"
compile=(clang++-22 -O2 -std=c++17 -fno-rtti -fno-exceptions -fprofile-generate -c calc.cpp)
"$root/target/debug/profport" capture -o trained -- "${compile[@]}"
"$root/target/debug/profport" capture -o wanted -- "${compile[@]}" --target=$windows -o calc.obj
clang++-22 -c train.cpp
clang++-22 -fprofile-generate calc.o train.o -o train
LLVM_PROFILE_FILE=raw/one.profraw ./train >/dev/null
LLVM_PROFILE_FILE=raw/two.profraw ./train >/dev/null

agree merged.profdata merge 'raw/*.profraw'
agree report.json check linux/merged.profdata "my build" --max-loss 100 --format json
agree remapped.profdata remap linux/merged.profdata "my build/calc.dll"
agree ported.profdata port linux/merged.profdata wanted --from trained
agree app.profpack pack linux/merged.profdata --from trained
agree from-pack.profdata port linux/app.profpack wanted

# A Windows program that is terminated keeps its counts.
echo '#[inline(never)] fn serve() { std::hint::black_box(0); }
extern "system" { fn TerminateProcess(process: isize, status: u32); }
fn main() { (0..700).for_each(|_| serve()); unsafe { TerminateProcess(-1, 0) } }' >killed.rs
cp "$work/$windows/debug/bcryptprimitives.dll" .
PATH=${CROSS_RUST:+$CROSS_RUST:}$PATH "$root/target/debug/profport" train killed.profpack --run 'wine killed.exe; wine killed.exe' -- \
  rustc -O --target $windows -Clinker=lld-link-22 "${link[@]/#/-Clink-arg=}" killed.rs
"$root/target/debug/profport" show killed.profpack | grep '1,400 .*serve'

"$root/tests/windows/run.sh" "$root/target/debug/profport" "$work/$windows/debug" "${link[@]}"
