//! HotSpot's own read of an address that may be wild: its signal handler turns a fault there into a return.
//! It is several times as quick as a `Prober`, but takes a symbol table and JDK 17 or later.

use super::Jvm;
use super::memory::Address;
use std::mem;

pub const SYMBOL: &str = "SafeFetchN_impl";

/// Takes an address, and the answer for a fault.
type Function = extern "C" fn(Address, u64) -> u64;

#[derive(Clone, Copy)]
pub struct SafeFetch(Function);

impl SafeFetch {
    pub fn find(jvm: &Jvm) -> Option<SafeFetch> {
        let address = jvm.symbols().get(SYMBOL)?.address;
        // SAFETY: `safefetch_static.hpp` declares it so, in 64-bit builds alone. It needs no state of the thread.
        let fetch = SafeFetch(unsafe { mem::transmute::<Address, Function>(address) });
        debug_assert_eq!(fetch.0(Address(8), 1), 1, "each JVM under test survives a fault");
        Some(fetch)
    }

    /// Zero for what is unreadable.
    #[inline]
    pub fn read(self, address: Address) -> u64 {
        self.0(address, 0)
    }
}
