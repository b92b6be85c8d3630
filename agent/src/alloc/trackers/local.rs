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
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut Local) -> T) -> Option<T> {
    let cell = LOCAL.try_with(std::ptr::from_ref).ok()?;
    // SAFETY: a thread's locals are destroyed only when it ends, so not during this call. Working outside
    // `try_with` lets the compiler make one function of a native method.
    let mut local = unsafe { &*cell }.borrow_mut();
    if local.is_none() {
        *local = Local::new();
    }
    Some(work(local.as_mut()?))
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

    #[inline(always)]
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

    /// The caller's scopes and count of bytes, unless those cannot be followed.
    #[inline(always)]
    fn scopes(
        &mut self,
        jni: &JNIEnv,
        caller: Caller,
        opening: bool,
    ) -> Option<(&mut Stack, u64, &mut Sheet)> {
        if caller.virtual_thread != 0 {
            self.receive_guest(caller, opening);
            let now = self.bytes(jni);
            let guest = self.guest.as_mut()?;
            return Some((&mut guest.stack, now.wrapping_sub(guest.offset), &mut self.sheet));
        }
        if self.session != caller.session {
            self.join_session(caller.session);
        }
        let now = self.bytes(jni);
        Some((&mut self.stack, now, &mut self.sheet))
    }

    #[cold]
    fn join_session(&mut self, session: i32) {
        (self.session, self.stack) = (session, Stack::default());
    }

    #[inline(never)]
    fn receive_guest(&mut self, caller: Caller, opening: bool) {
        // It left while the events were off between two sessions, or the JVM failed to tell us.
        if let Some(stranger) = self.guest.take_if(|guest| guest.caller != caller)
            && stranger.caller.session == caller.session
        {
            self.abandon(stranger);
        }
        if opening && self.guest.is_none() {
            let guest =
                |ticket| Guest { caller, stack: Stack::default(), offset: 0, _keeps_the_events_on: ticket };
            self.guest = Ticket::take().map(guest);
        }
    }

    #[inline(always)]
    fn dismiss_idle_guest(&mut self) {
        if self.guest.as_ref().is_some_and(|guest| guest.stack.is_empty()) {
            self.guest = None;
        }
    }

    #[inline(always)]
    pub fn open(&mut self, jni: &JNIEnv, caller: Caller, tracker: Row, key: Key) -> bool {
        let Some((stack, now, _)) = self.scopes(jni, caller, true) else {
            return self.refuse(&[books::label(tracker, key)]);
        };
        let key = if key == Key::NONE { stack.key() } else { key };
        if !stack.has_room_for(1) {
            return self.refuse(&[books::label(tracker, key)]);
        }
        stack.open(books::label(tracker, key), now);
        true
    }

    #[inline(always)]
    pub fn close(&mut self, jni: &JNIEnv, caller: Caller, tracker: Row) -> bool {
        let Some((stack, now, sheet)) = self.scopes(jni, caller, false) else { return false };
        let closed = stack.close(
            tracker,
            now,
            #[inline(always)]
            |row, figures| sheet.book(row, figures),
        );
        self.dismiss_idle_guest();
        closed
    }

    pub fn labels(&mut self, jni: &JNIEnv, caller: Caller) -> Vec<Label> {
        self.scopes(jni, caller, false).map(|(stack, _, _)| stack.labels()).unwrap_or_default()
    }

    pub fn borrow(&mut self, jni: &JNIEnv, caller: Caller, labels: &[Label]) -> bool {
        match self.scopes(jni, caller, true) {
            Some((stack, now, _)) if stack.has_room_for(labels.len()) => {
                labels.iter().for_each(|label| stack.borrow(*label, now));
                true
            }
            _ => self.refuse(labels),
        }
    }

    pub fn give_back(&mut self, jni: &JNIEnv, caller: Caller, count: usize) {
        if let Some((stack, now, sheet)) = self.scopes(jni, caller, false) {
            (0..count).for_each(|_| stack.give_back(now, |row, figures| sheet.book(row, figures)));
        }
        self.dismiss_idle_guest();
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
