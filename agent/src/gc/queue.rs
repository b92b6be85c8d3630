//! The way from the GC callbacks to the writer: a buffer that the writer exchanges for an empty one.
//!
//! A ring would do, but walks through all of its memory. Here each batch starts at the front again, so room
//! for a burst costs nothing until one comes, and a callback writes to pages that it has written before.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

pub struct Batch<T> {
    pub items: Vec<T>,
    /// Something did not fit. All that came after it was refused too.
    pub overflowed: bool,
}

impl<T> Batch<T> {
    pub fn with_capacity(capacity: usize) -> Box<Self> {
        Box::new(Batch { items: Vec::with_capacity(capacity), overflowed: false })
    }

    pub fn clear(&mut self) {
        self.items.clear();
        self.overflowed = false;
    }

    /// Gives the kernel the pages that hold no item. Freeing a block of this size instead would raise glibc's
    /// thresholds for giving memory back, for the whole process.
    pub fn release_unused_pages(&mut self) {
        // SAFETY: `sysconf` only reads its argument.
        let page = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let unused = self.items.spare_capacity_mut().as_mut_ptr_range();
        let (from, to) = ((unused.start as usize).next_multiple_of(page), unused.end as usize / page * page);
        // SAFETY: these whole pages lie in the vector's spare capacity, whose content does not matter.
        unsafe { libc::madvise(from as *mut _, to.saturating_sub(from), libc::MADV_DONTNEED) };
    }
}

/// Holds null while the producer has the batch. Lives as long as the process.
pub struct Queue<T>(AtomicPtr<Batch<T>>);

impl<T: Send> Queue<T> {
    pub fn new(batch: Box<Batch<T>>) -> Self {
        Self(AtomicPtr::new(Box::into_raw(batch)))
    }

    /// Lets `fill` push up to `room` items, unless they may not fit. Never waits or allocates.
    #[inline]
    pub fn push(&self, room: usize, fill: impl FnOnce(&mut Vec<T>)) -> bool {
        struct Borrowed<'a, T>(&'a Queue<T>, *mut Batch<T>);
        impl<T> Drop for Borrowed<'_, T> {
            fn drop(&mut self) {
                self.0.0.store(self.1, Ordering::Release);
            }
        }
        let taken = self.0.swap(ptr::null_mut(), Ordering::Acquire);
        // SAFETY: the pointer came from a box, and nobody else can reach it until it is put back.
        let Some(batch) = (unsafe { taken.as_mut() }) else { return false };
        let _put_back = Borrowed(self, taken);
        batch.overflowed |= batch.items.capacity() - batch.items.len() < room;
        if !batch.overflowed {
            fill(&mut batch.items);
        }
        !batch.overflowed
    }

    /// Exchanges the queue's batch for `empty`, which comes back as the error while the producer is busy.
    pub fn exchange(&self, empty: Box<Batch<T>>) -> Result<Box<Batch<T>>, Box<Batch<T>>> {
        let empty = Box::into_raw(empty);
        let taken = self
            .0
            .fetch_update(Ordering::AcqRel, Ordering::Acquire, |full| (!full.is_null()).then_some(empty));
        // SAFETY: both pointers came from boxes, and the queue keeps only the one that we do not give out.
        unsafe { taken.map(|full| Box::from_raw(full)).map_err(|_| Box::from_raw(empty)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releasing_pages_wipes_the_spare_room_and_keeps_the_items() {
        let mut batch = Batch::with_capacity(1 << 20);
        batch.items.resize(1 << 20, 7u8);
        batch.items.truncate(100_001);
        batch.release_unused_pages();
        assert!(batch.items.iter().all(|item| *item == 7));
        // SAFETY: the byte lies within the capacity, and was written above.
        assert_eq!(unsafe { batch.items.as_ptr().add(1 << 19).read_volatile() }, 0);
    }

    #[test]
    fn every_item_is_either_received_in_order_or_refused() {
        let queue = Queue::new(Batch::with_capacity(16));
        let (mut received, mut spare) = (Vec::new(), Some(Batch::with_capacity(16)));
        let mut take = || {
            let mut batch = queue.exchange(spare.take().unwrap()).unwrap_or_else(|unused| unused);
            assert_eq!(batch.items.capacity(), 16);
            received.append(&mut batch.items);
            batch.overflowed = false;
            spare = Some(batch);
        };
        let accepted = std::thread::scope(|scope| {
            let producer = scope.spawn(|| {
                (0..200_000).filter(|&n| queue.push(1, |items| items.push(n))).collect::<Vec<u32>>()
            });
            while !producer.is_finished() {
                take();
            }
            producer.join().unwrap()
        });
        take();
        assert!(accepted.len() >= 16);
        assert_eq!(received, accepted);
    }
}
