//! The `profport` command.

// The library leaves the choice of allocator to the program that links it.
#[cfg(target_os = "linux")]
#[path = "base/allocator.rs"]
mod allocator;

#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: allocator::HugePageAllocator = allocator::HugePageAllocator;

fn main() -> std::process::ExitCode {
    profport::run_cli()
}
