//! A way to a thread's own value that calls no function. In a library that is loaded at run time, each use of a
//! thread-local calls the C library, which would be a fifth of a scope's cost.

use std::ops::Deref;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

/// A thread whose slot is taken goes without.
const SLOTS: usize = 4096;
const NOBODY: usize = 0;

pub struct Shortcuts<T>([Slot<T>; SLOTS]);

/// Only the owner reads or writes `value`.
struct Slot<T> {
    owner: AtomicUsize,
    value: AtomicPtr<T>,
}

/// A thread's value, with the shortcut to it. It cannot leave its thread.
pub struct Lent<T: 'static> {
    value: Rc<T>,
    slot: &'static Slot<T>,
}

/// No two live threads have the same number.
#[inline(always)]
fn current_thread() -> usize {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the ELF ABI for thread-local storage has this word hold its own address, in every thread.
    unsafe {
        let thread;
        std::arch::asm!("mov {}, fs:0", out(reg) thread, options(pure, nomem, nostack, preserves_flags));
        thread
    }
    #[cfg(not(target_arch = "x86_64"))]
    // SAFETY: it has no preconditions.
    unsafe {
        libc::pthread_self() as usize
    }
}

impl<T> Shortcuts<T> {
    pub const fn new() -> Self {
        Self([const { Slot { owner: AtomicUsize::new(NOBODY), value: AtomicPtr::new(ptr::null_mut()) } }; _])
    }

    /// Threads lie a stack apart, which may be whole pages or whole megabytes. A true hash would cost 1 ns more.
    #[inline(always)]
    fn slot(&self) -> &Slot<T> {
        &self.0[((current_thread() >> 12) + (current_thread() >> 20)) % SLOTS]
    }

    pub fn lend(&'static self, value: T) -> Lent<T> {
        let (value, slot) = (Rc::new(value), self.slot());
        if slot.owner.compare_exchange(NOBODY, current_thread(), Acquire, Relaxed).is_ok() {
            slot.value.store(Rc::as_ptr(&value).cast_mut(), Relaxed);
        }
        Lent { value, slot }
    }

    /// A thread that ends without dropping its `Lent` leaves the value to the next thread with its number.
    ///
    /// # Safety
    /// The current thread must not drop its `Lent` while it uses the reference.
    #[inline(always)]
    pub unsafe fn get(&self) -> Option<&T> {
        let slot = self.slot();
        // SAFETY: a value is freed only after its slot is given up, and no other live thread can reach it.
        (slot.owner.load(Relaxed) == current_thread()).then(|| unsafe { &*slot.value.load(Relaxed) })
    }
}

impl<T> Deref for Lent<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        let _ = self.slot.owner.compare_exchange(current_thread(), NOBODY, Release, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Barrier;
    use std::thread;

    #[test]
    fn a_thread_finds_its_own_value_or_none_and_only_while_it_is_lent() {
        const THREADS: usize = 300;
        static SHORTCUTS: Shortcuts<usize> = Shortcuts::new();
        // SAFETY: the value is copied at once.
        let find = || unsafe { SHORTCUTS.get() }.copied();
        let all_lent = Barrier::new(THREADS);
        let finds_its_own = |number| {
            let before = find();
            let lent = SHORTCUTS.lend(number);
            all_lent.wait();
            let found = find();
            drop(lent);
            assert_eq!((before, found.unwrap_or(number), find()), (None, number, None));
            found.is_some()
        };
        // The second round gets the stacks, and so the numbers, of the first.
        for _ in 0..2 {
            let finders = thread::scope(|scope| {
                let threads: Vec<_> =
                    (0..THREADS).map(|number| scope.spawn(move || finds_its_own(number))).collect();
                threads.into_iter().filter_map(|thread| thread.join().unwrap().then_some(())).count()
            });
            assert!(finders > THREADS / 2, "{finders}");
        }
    }
}
