//! The trackers' figures. Each platform thread writes to a sheet of its own, so threads never contend,
//! and a reader adds the sheets up.

use crate::guard::lock;
use jvmpulse_core::alloc::trackers::{FIRST_KEYED, Figures, KEY_LIMIT, Key, Label, MAX_ROWS, Names, Row};
use std::collections::HashMap;
use std::sync::atomic::{AtomicU16, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock};

const ROWS_A_PAGE: usize = 32;

static NAMES: LazyLock<Mutex<Names>> = LazyLock::new(Mutex::default);
static BOOKS: LazyLock<Mutex<Books>> = LazyLock::new(Mutex::default);
/// What `Names::keyed_row` has answered, by tracker and key, to be read without a lock. Zero is no answer.
static KEYED_ROWS: [OnceLock<Box<[AtomicU16]>>; FIRST_KEYED] = [const { OnceLock::new() }; FIRST_KEYED];

#[derive(Default)]
struct Books {
    sheets: HashMap<usize, Arc<Pages>>,
    /// By row, from the threads that have ended.
    ended: Vec<Figures>,
    /// By row, from earlier sessions.
    earlier: Vec<Figures>,
}

/// Aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Page([[AtomicU64; 4]; ROWS_A_PAGE]);

struct Pages([OnceLock<Box<Page>>; MAX_ROWS.div_ceil(ROWS_A_PAGE)]);

fn load(cells: &[AtomicU64; 4]) -> Figures {
    Figures::from_array(cells.each_ref().map(|cell| cell.load(Relaxed)))
}

impl Pages {
    fn add_to(&self, rows: &mut Vec<Figures>) {
        for (number, page) in self.0.iter().enumerate() {
            let Some(page) = page.get() else { continue };
            rows.resize(rows.len().max((number + 1) * ROWS_A_PAGE), Figures::default());
            rows[number * ROWS_A_PAGE..].iter_mut().zip(&page.0).for_each(|(row, cells)| *row += load(cells));
        }
    }
}

pub struct Sheet(Arc<Pages>);

impl Sheet {
    pub fn new() -> Sheet {
        let pages = Arc::new(Pages([const { OnceLock::new() }; _]));
        lock(&BOOKS).sheets.insert(Arc::as_ptr(&pages).addr(), pages.clone());
        Sheet(pages)
    }

    #[inline(always)]
    pub fn book(&mut self, row: Row, figures: Figures) {
        let page = self.0.0[row.index() / ROWS_A_PAGE].get_or_init(Box::default);
        for (cell, more) in page.0[row.index() % ROWS_A_PAGE].iter().zip(figures.to_array()) {
            // There is one writer, so this needs no locked instruction.
            cell.store(cell.load(Relaxed).wrapping_add(more), Relaxed);
        }
    }
}

impl Drop for Sheet {
    fn drop(&mut self) {
        let mut books = lock(&BOOKS);
        books.sheets.remove(&Arc::as_ptr(&self.0).addr());
        self.0.add_to(&mut books.ended);
    }
}

pub fn names() -> MutexGuard<'static, Names> {
    lock(&NAMES)
}

#[inline(always)]
pub fn label(tracker: Row, key: Key) -> Label {
    Label { tracker, key, keyed: if key == Key::NONE { tracker } else { keyed_row(tracker, key) } }
}

fn keyed_row(tracker: Row, key: Key) -> Row {
    let by_key =
        KEYED_ROWS[tracker.index()].get_or_init(|| (0..KEY_LIMIT).map(|_| AtomicU16::new(0)).collect());
    let known = &by_key[usize::from(key.0)];
    if known.load(Relaxed) == 0 {
        known.store(names().keyed_row(tracker, key).0, Relaxed);
    }
    Row(known.load(Relaxed))
}

impl Books {
    fn totals(&self) -> Vec<Figures> {
        let mut rows = self.ended.clone();
        self.sheets.values().for_each(|pages| pages.add_to(&mut rows));
        rows
    }
}

/// Makes the figures count from now.
pub fn restart() {
    let mut books = lock(&BOOKS);
    books.earlier = books.totals();
}

/// The session's figures, up to the last row that has any.
pub fn all_rows() -> Vec<Figures> {
    let books = lock(&BOOKS);
    let mut rows = books.totals();
    rows.iter_mut().zip(&books.earlier).for_each(|(row, earlier)| *row = *row - *earlier);
    rows
}

pub fn one_row(row: Row) -> Figures {
    let (books, row) = (lock(&BOOKS), row.index());
    let of = |rows: &[Figures]| rows.get(row).copied().unwrap_or_default();
    let mut total = of(&books.ended);
    for page in books.sheets.values().filter_map(|pages| pages.0[row / ROWS_A_PAGE].get()) {
        total += load(&page.0[row % ROWS_A_PAGE]);
    }
    total - of(&books.earlier)
}
