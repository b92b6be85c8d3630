//! The open scopes of the current platform thread, and of the virtual thread that it carries.

use super::books::{self, Sheet};
use super::mounts::Ticket;
use crate::alloc::counter::Layout;
use jni::JNIEnv;
use jvmpulse_core::alloc::scopes::Stack;
use jvmpulse_core::alloc::trackers::{Key, Label, Row};
use std::cell::RefCell;

thread_local! {
    static LOCAL: RefCell<Option<Box<Local>>> = const { RefCell::new(None) };
}

/// Who calls: the id of a virtual thread, or 0 for the platform thread itself.
#[derive(Clone, Copy, PartialEq)]
pub struct Caller {
    pub session: i32,
    pub virtual_thread: u64,
}

/// A virtual thread that has scopes open.
pub struct Guest {
    pub caller: Caller,
    stack: Stack,
    /// While it is mounted, its bytes are the carrier's less this. Otherwise they are this.
    offset: u64,
    _keeps_the_events_on: Ticket,
}

pub struct Local {
    layout: &'static Layout,
    settled: u64,
    sheet: Sheet,
    /// The session that the scopes belong to.
    session: i32,
    stack: Stack,
    guest: Option<Guest>,
}

/// Gives `None` on a thread that is being torn down.
#[inline]
pub fn with<T>(work: impl FnOnce(&mut Local) -> T) -> Option<T> {
    let run = |local: &RefCell<Option<Box<Local>>>| match &mut *local.borrow_mut() {
        Some(local) => Some(work(local)),
        absent => Some(work(absent.insert(Local::new()?))),
    };
    LOCAL.try_with(run).ok()?
}

/// Takes the scopes of the virtual thread that is leaving this carrier.
pub fn unmount(jni: &JNIEnv) -> Option<Guest> {
    let take = |local: &mut Local| {
        let mut guest = local.guest.take()?;
        guest.offset = local.bytes(jni).wrapping_sub(guest.offset);
        Some(guest)
    };
    LOCAL.try_with(|local| take(local.borrow_mut().as_mut()?)).ok()?
}

impl Local {
    #[cold]
    fn new() -> Option<Box<Local>> {
        let (layout, stack) = (Layout::get()?, Stack::default());
        Some(Box::new(Local { layout, settled: 0, sheet: Sheet::new(), session: 0, stack, guest: None }))
    }

    #[inline]
    fn bytes(&mut self, jni: &JNIEnv) -> u64 {
        self.layout.read_own(jni, &mut self.settled)
    }

    pub fn mount(&mut self, jni: &JNIEnv, mut guest: Guest) {
        guest.offset = self.bytes(jni).wrapping_sub(guest.offset);
        self.guest = Some(guest);
    }

    pub fn abandon(&mut self, mut guest: Guest) {
        guest.stack.abandon(|row, figures| self.sheet.book(row, figures));
    }

    /// Runs `work` on the caller's scopes and count of bytes, unless those cannot be followed.
    #[inline]
    fn scopes<T>(
        &mut self,
        jni: &JNIEnv,
        caller: Caller,
        opening: bool,
        work: impl FnOnce(&mut Stack, u64, &mut Sheet) -> T,
    ) -> Option<T> {
        if caller.virtual_thread != 0 {
            return self.guest_scopes(jni, caller, opening, work);
        }
        if self.session != caller.session {
            (self.session, self.stack) = (caller.session, Stack::default());
        }
        let now = self.bytes(jni);
        Some(work(&mut self.stack, now, &mut self.sheet))
    }

    #[inline(never)]
    fn guest_scopes<T>(
        &mut self,
        jni: &JNIEnv,
        caller: Caller,
        opening: bool,
        work: impl FnOnce(&mut Stack, u64, &mut Sheet) -> T,
    ) -> Option<T> {
        // It left while the events were off between two sessions, or the JVM failed to tell us.
        if let Some(stranger) = self.guest.take_if(|guest| guest.caller != caller)
            && stranger.caller.session == caller.session
        {
            self.abandon(stranger);
        }
        if opening && self.guest.is_none() {
            let ticket = Ticket::take()?;
            self.guest =
                Some(Guest { caller, stack: Stack::default(), offset: 0, _keeps_the_events_on: ticket });
        }
        let now = self.bytes(jni);
        let guest = self.guest.as_mut()?;
        let result = work(&mut guest.stack, now.wrapping_sub(guest.offset), &mut self.sheet);
        self.guest.take_if(|guest| guest.stack.is_empty());
        Some(result)
    }

    #[inline]
    pub fn open(&mut self, jni: &JNIEnv, caller: Caller, tracker: Row, mut key: Key) -> bool {
        let opened = self.scopes(jni, caller, true, |stack, now, _| {
            if key == Key::NONE {
                key = stack.key();
            }
            stack.has_room_for(1).then(|| stack.open(books::label(tracker, key), now))
        });
        opened.flatten().is_some() || self.refuse(&[books::label(tracker, key)])
    }

    #[inline]
    pub fn close(&mut self, jni: &JNIEnv, caller: Caller, tracker: Row) -> bool {
        let close = |stack: &mut Stack, now, sheet: &mut Sheet| {
            stack.close(tracker, now, |row, more| sheet.book(row, more))
        };
        self.scopes(jni, caller, false, close) == Some(true)
    }

    pub fn labels(&mut self, jni: &JNIEnv, caller: Caller) -> Vec<Label> {
        self.scopes(jni, caller, false, |stack, _, _| stack.labels()).unwrap_or_default()
    }

    pub fn borrow(&mut self, jni: &JNIEnv, caller: Caller, labels: &[Label]) -> bool {
        let borrowed = self.scopes(jni, caller, true, |stack, now, _| {
            stack
                .has_room_for(labels.len())
                .then(|| labels.iter().for_each(|label| stack.borrow(*label, now)))
        });
        borrowed.flatten().is_some() || self.refuse(labels)
    }

    pub fn give_back(&mut self, jni: &JNIEnv, caller: Caller, count: usize) {
        self.scopes(jni, caller, false, |stack, now, sheet| {
            (0..count).for_each(|_| stack.give_back(now, |row, figures| sheet.book(row, figures)));
        });
    }

    #[cold]
    fn refuse(&mut self, labels: &[Label]) -> bool {
        labels.iter().for_each(|label| label.unmeasured(|row, figures| self.sheet.book(row, figures)));
        false
    }
}

impl Drop for Local {
    fn drop(&mut self) {
        if super::link::is_current(self.session) {
            self.stack.abandon(|row, figures| self.sheet.book(row, figures));
        }
    }
}
