//! The system allocator, with transparent huge pages for large blocks.
//!
//! Most Linux distributions provide huge pages only on request. Without them, tables with a million entries spend a
//! fifth of the time in page faults and TLB misses.

use std::alloc::{GlobalAlloc, Layout, System};

/// Smaller blocks cannot be sure to contain an aligned huge page of 2 MiB.
const MIN_ADVISED_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub struct HugePageAllocator;

fn request_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size >= MIN_ADVISED_BYTES && !block.is_null() {
        // SAFETY: the advice changes neither the contents nor the validity of memory, and a failure is harmless.
        unsafe {
            // Advising part of a mapping would split it, and `realloc` could then no longer remap it.
            let offset = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(block.wrapping_sub(offset).cast(), size + offset, libc::MADV_HUGEPAGE);
        }
    }
    block
}

// SAFETY: each method passes its arguments to `System`, and returns its result unchanged.
unsafe impl GlobalAlloc for HugePageAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        request_huge_pages(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        request_huge_pages(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        request_huge_pages(unsafe { System.realloc(block, layout, new_size) }, new_size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
