//! A static arena in front of the general allocator.
//!
//! `memory.grow` costs the host a system call that also stalls its other threads. Small calls fit in the arena and
//! never grow; large ones grow in few, large steps.

#![allow(unsafe_code, reason = "a global allocator")]

use std::alloc::{GlobalAlloc, Layout};
use std::arch::wasm32::{memory_grow, memory_size};
use std::cell::{Cell, UnsafeCell};
use std::ptr::null_mut;

use dlmalloc::{Allocator, Dlmalloc};

const ARENA_BYTES: usize = 128 << 10;
const PAGE_BYTES: usize = 64 << 10;

struct Arena(UnsafeCell<[u8; ARENA_BYTES]>);

struct Heap {
    arena_used: Cell<usize>,
    general: UnsafeCell<Dlmalloc<GrowingMemory>>,
}

// SAFETY: a component instance has one thread.
unsafe impl Sync for Arena {}
// SAFETY: as above.
unsafe impl Sync for Heap {}

// Separate from `HEAP`, so that it is zero-initialized and adds nothing to the module's size.
static ARENA: Arena = Arena(UnsafeCell::new([0; ARENA_BYTES]));

#[global_allocator]
static HEAP: Heap =
    Heap { arena_used: Cell::new(0), general: UnsafeCell::new(Dlmalloc::new_with_allocator(GrowingMemory)) };

fn arena_start() -> *mut u8 {
    ARENA.0.get().cast()
}

fn is_in_arena(block: *mut u8) -> bool {
    block.addr().wrapping_sub(arena_start().addr()) < ARENA_BYTES
}

// SAFETY: arena blocks are aligned, disjoint and never reused; all others belong to dlmalloc, which is not re-entered.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let base = arena_start().addr();
        let offset = (base + self.arena_used.get()).next_multiple_of(layout.align()) - base;
        if layout.size() <= ARENA_BYTES.saturating_sub(offset) {
            self.arena_used.set(offset + layout.size());
            return unsafe { arena_start().add(offset) };
        }
        unsafe { (*self.general.get()).malloc(layout.size(), layout.align()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if !is_in_arena(block) {
            unsafe { (*self.general.get()).free(block, layout.size(), layout.align()) }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        unsafe {
            if !is_in_arena(block) {
                return (*self.general.get()).realloc(block, layout.size(), layout.align(), new_size);
            }
            let new_block = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !new_block.is_null() {
                new_block.copy_from_nonoverlapping(block, layout.size().min(new_size));
            }
            new_block
        }
    }
}

/// Grows linear memory by at least a quarter at a time.
struct GrowingMemory;

// SAFETY: every region is newly returned by `memory.grow` and is never released.
unsafe impl Allocator for GrowingMemory {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        let pages = size.div_ceil(PAGE_BYTES).max(memory_size::<0>() / 4);
        match memory_grow::<0>(pages) {
            usize::MAX => (null_mut(), 0, 0),
            first_page => ((first_page * PAGE_BYTES) as *mut u8, pages * PAGE_BYTES, 0),
        }
    }

    fn remap(&self, _block: *mut u8, _old_size: usize, _new_size: usize, _can_move: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _block: *mut u8, _old_size: usize, _new_size: usize) -> bool {
        false
    }

    fn free(&self, _block: *mut u8, _size: usize) -> bool {
        false
    }

    fn can_release_part(&self, _flags: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE_BYTES
    }
}
