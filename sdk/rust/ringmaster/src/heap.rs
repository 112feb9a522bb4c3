//! The allocator under `runtime: ring`.
//!
//! A task may preempt another in the middle of a call, so it takes no lock. A small block has a
//! power of two as its size, and once freed it serves only that size. A large one is whole pages.

use core::alloc::{GlobalAlloc, Layout};
use core::marker::PhantomData;
use core::ptr::{self, null_mut};
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicU64, AtomicUsize};

const PAGE: usize = 4096;
const SMALLEST: usize = 16;
const SIZES: usize = (PAGE / SMALLEST).ilog2() as usize;
/// Above its address, the head of a list counts its changes, so that a caller which was preempted
/// can't take a list that has changed and come back for one that hasn't.
const ADDRESS_BITS: u32 = if cfg!(test) { 48 } else { 37 };
const ADDRESS: u64 = (1 << ADDRESS_BITS) - 1;

pub trait Pages {
    /// Returns null if there is no room.
    fn map(size: usize) -> *mut u8;
    unsafe fn unmap(memory: *mut u8, size: usize);
}

/// The enclave's own pages, all of which lie below RM_STACK_TOP.
#[cfg(target_os = "none")]
pub struct Private;

#[cfg(target_os = "none")]
impl Pages for Private {
    fn map(size: usize) -> *mut u8 {
        let mut memory = null_mut();
        // SAFETY: it writes only that pointer, which is null after a failure.
        unsafe { crate::sys::rm_memory_map(size, &mut memory) };
        memory
    }

    unsafe fn unmap(memory: *mut u8, size: usize) {
        // SAFETY: the caller is done with them.
        unsafe { crate::sys::rm_memory_unmap(memory, size) };
    }
}

pub struct Heap<P> {
    free: [AtomicU64; SIZES],
    /// Where the unused end of the newest page starts.
    unused: AtomicUsize,
    pages: PhantomData<P>,
}

impl<P: Pages> Heap<P> {
    pub const fn new() -> Self {
        Self {
            free: [const { AtomicU64::new(0) }; SIZES],
            unused: AtomicUsize::new(0),
            pages: PhantomData,
        }
    }

    /// The size of a small block, and the list of those that are free.
    fn class(&self, layout: Layout) -> Option<(usize, &AtomicU64)> {
        let size = layout.size().max(layout.align()).max(SMALLEST).next_power_of_two();
        Some((size, self.free.get((size / SMALLEST).ilog2() as usize)?))
    }

    fn carve(&self, size: usize) -> *mut u8 {
        let end = |unused: usize| unused.next_multiple_of(size) + size;
        let fitting =
            |unused: usize| Some(end(unused)).filter(|&end| end <= unused.next_multiple_of(PAGE));
        if let Ok(unused) = self.unused.fetch_update(AcqRel, Acquire, fitting) {
            return ptr::with_exposed_provenance_mut(end(unused) - size);
        }
        let page = P::map(PAGE);
        if !page.is_null() {
            self.unused.swap(page.expose_provenance() + size, AcqRel);
        }
        page
    }
}

fn changed(head: u64, first: u64) -> u64 {
    (head | ADDRESS).wrapping_add(1) | (first & ADDRESS)
}

fn block(head: u64) -> *mut u64 {
    ptr::with_exposed_provenance_mut((head & ADDRESS) as usize)
}

// SAFETY: a block is in one list or has one owner, and is aligned to its size or to a page.
unsafe impl<P: Pages> GlobalAlloc for Heap<P> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match self.class(layout) {
            Some((size, list)) => {
                let rest = |head| {
                    // SAFETY: its page stays mapped. If another caller has taken it, the count has
                    // changed, and what is read here is thrown away.
                    let next = || unsafe { AtomicU64::from_ptr(block(head)) }.load(Relaxed);
                    (!block(head).is_null()).then(|| changed(head, next()))
                };
                let taken = list.fetch_update(AcqRel, Acquire, rest);
                taken.map_or_else(|_| self.carve(size), |head| block(head).cast())
            }
            None if layout.align() <= PAGE => P::map(layout.size().next_multiple_of(PAGE)),
            None => null_mut(),
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        let Some((_, list)) = self.class(layout) else {
            // SAFETY: `alloc` has mapped them for this block alone.
            return unsafe { P::unmap(memory, layout.size().next_multiple_of(PAGE)) };
        };
        let _ = list.fetch_update(AcqRel, Acquire, |head| {
            // SAFETY: the block is still the caller's, and has room for the link.
            unsafe { AtomicU64::from_ptr(memory.cast()) }.store(head, Relaxed);
            Some(changed(head, memory.expose_provenance() as u64))
        });
    }
}

#[cfg(test)]
mod tests {
    use std::alloc::System;
    use std::vec::Vec;

    use super::*;

    static MAPPED: AtomicUsize = AtomicUsize::new(0);

    struct Counted;

    impl Pages for Counted {
        fn map(size: usize) -> *mut u8 {
            MAPPED.fetch_add(size, Relaxed);
            // SAFETY: the size is not 0.
            unsafe { System.alloc(Layout::from_size_align(size, PAGE).unwrap()) }
        }

        unsafe fn unmap(memory: *mut u8, size: usize) {
            MAPPED.fetch_sub(size, Relaxed);
            // SAFETY: it has come from `map`.
            unsafe { System.dealloc(memory, Layout::from_size_align(size, PAGE).unwrap()) }
        }
    }

    fn churn(heap: &Heap<Counted>, mark: u8) {
        let mut held: Vec<(*mut u8, Layout)> = Vec::new();
        for step in 0..20_000_usize {
            let layout =
                Layout::from_size_align(1 + step * 7919 % (3 << (step % 12)), 1 << (step % 7));
            let layout = layout.unwrap();
            // SAFETY: each block is used within its size, and freed once.
            unsafe {
                let memory = heap.alloc(layout);
                assert_eq!(memory.addr() % layout.align(), 0);
                memory.write_bytes(mark, layout.size());
                held.push((memory, layout));
                if held.len() > 16 {
                    let (memory, layout) = held.swap_remove(step % 16);
                    assert!((0..layout.size()).all(|at| *memory.add(at) == mark));
                    heap.dealloc(memory, layout);
                }
            }
        }
    }

    #[test]
    fn threads_get_aligned_blocks_of_their_own_and_freed_ones_are_used_again() {
        let heap = &Heap::new();
        std::thread::scope(|scope| {
            for mark in 1..=4 {
                scope.spawn(move || churn(heap, mark));
            }
        });
        assert!(MAPPED.load(Relaxed) < 1 << 20);
    }
}
