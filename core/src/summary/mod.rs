//! Running totals of a log, in bounded memory.

use crate::event::{Event, Record, Totals};

#[derive(Default)]
pub struct Summary {
    totals: Totals,
}

impl Summary {
    pub fn add(&mut self, event: &Event) {
        if let Record::Alloc(alloc) = &event.record {
            *self.totals.allocated_bytes.get_or_insert_default() += alloc.bytes;
        }
    }

    /// The record that closes a log.
    pub fn totals(&self) -> Totals {
        self.totals.clone()
    }
}
