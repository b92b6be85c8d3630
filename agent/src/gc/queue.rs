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
