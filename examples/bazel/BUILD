load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")

cc_binary(
    name = "app",
    srcs = ["app.c"],
)

# All that a compile through profport reads. `profport shims app.profpack -o shims clang` writes the folder.
filegroup(
    name = "profport",
    srcs = ["app.profpack"] + glob(["shims/*"]),
)

filegroup(name = "nothing")

cc_toolchain_config(
    name = "config",
    abi_libc_version = "local",
    abi_version = "local",
    compiler = "clang",
    cpu = "k8",
    cxx_builtin_include_directories = ["/usr"],
    host_system_name = "local",
    opt_compile_flags = ["-O2"],
    target_libc = "local",
    target_system_name = "local",
    tool_paths = {"gcc": "shims/clang"} | {
        tool: "/usr/bin/" + tool
        for tool in ["ar", "cpp", "dwp", "gcov", "ld", "llvm-cov", "nm", "objcopy", "objdump", "strip"]
    },
    toolchain_identifier = "profport",
)

cc_toolchain(
    name = "clang",
    all_files = ":profport",
    compiler_files = ":profport",
    dwp_files = ":nothing",
    linker_files = ":profport",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":config",
)

toolchain(
    name = "toolchain",
    toolchain = ":clang",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)
