//! The open scopes of the current platform thread, and of the virtual thread that it carries.

use super::books::{self, Sheet};
use super::mounts::Ticket;
use super::shortcut::{Lent, Shortcuts};
use crate::alloc::counter::Layout;
use jni::JNIEnv;
use jvmpulse_core::alloc::scopes::Stack;
use jvmpulse_core::alloc::trackers::{Key, Label, Row};
use std::cell::{OnceCell, RefCell};

thread_local! {
    static LOCAL: OnceCell<Lent<RefCell<Local>>> = const { OnceCell::new() };
}

static SHORTCUTS: Shortcuts<RefCell<Local>> = Shortcuts::new();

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

#[derive(Default)]
pub struct Local {
    settled: u64,
    sheet: Sheet,
    /// The session that the scopes belong to.
    session: i32,
    stack: Stack,
    guest: Option<Guest>,
}

/// Gives `None` on a thread that is being torn down. The shortcut comes first, since it may lead to an inherited value.
#[inline(always)]
pub fn with<T>(work: impl FnOnce(&mut Local) -> T) -> Option<T> {
    // SAFETY: a thread's locals are destroyed only when it ends, so not during this call.
    let local = unsafe { SHORTCUTS.get().or_else(|| look_up()?.as_ref()) }?;
    Some(work(&mut local.borrow_mut()))
}

#[cold]
fn look_up() -> Option<*const RefCell<Local>> {
    LOCAL.try_with(|local| &raw const **local.get_or_init(|| SHORTCUTS.lend(RefCell::default()))).ok()
}

/// Lends a platform thread's scopes, count of bytes and sheet, if they are at hand without calling any function.
#[inline(always)]
fn at_hand(
    jni: &JNIEnv,
    session: i32,
    work: impl FnOnce(&mut Stack, u64, &Sheet) -> Option<()>,
) -> Option<()> {
    // SAFETY: the thread's `Lent` is dropped only when the thread ends, so not during this call.
    let local = &mut *unsafe { SHORTCUTS.get() }?.try_borrow_mut().ok()?;
    (local.session == session).then_some(())?;
    let now = Layout::get()?.read_settled(jni, local.settled)?;
    work(&mut local.stack, now, &local.sheet)
}

/// `Local::open` for the usual scope, which has no key. After `None`, nothing has changed.
#[inline(always)]
pub fn open_quickly(jni: &JNIEnv, session: i32, tracker: Row) -> Option<()> {
    at_hand(jni, session, |stack, now, _| {
        let is_usual = stack.key() == Key::NONE && stack.has_spare_frame();
        is_usual.then(|| stack.open(Label::unkeyed(tracker), now))
    })
}

/// The same for `Local::close`.
#[inline(always)]
pub fn close_quickly(jni: &JNIEnv, session: i32, tracker: Row) -> Option<()> {
    at_hand(jni, session, |stack, now, sheet| {
        let page = sheet.page(tracker)?;
        stack
            .ends_with_unkeyed(tracker)
            .then(|| _ = stack.close(tracker, now, |row, figures| page.book(row, figures)))
    })
}

/// Takes the scopes of the virtual thread that is leaving this carrier.
pub fn unmount(jni: &JNIEnv) -> Option<Guest> {
    with(|local| {
        let mut guest = local.guest.take()?;
        guest.offset = local.bytes(jni).wrapping_sub(guest.offset);
        Some(guest)
    })?
}

impl Local {
    #[inline(always)]
    fn bytes(&mut self, jni: &JNIEnv) -> u64 {
        Layout::get().expect("no session starts without it").read_own(jni, &mut self.settled)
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
            (self.session, self.stack) = (caller.session, Stack::default());
        }
        let now = self.bytes(jni);
        Some((&mut self.stack, now, &mut self.sheet))
    }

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
