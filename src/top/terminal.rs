//! Takes over the terminal, handles keys, and gives the terminal back however `top` ends.

use super::follow::{Feed, Status};
use super::screen::{Scene, Settings};
use super::{ENDING_SIGNALS, TICK};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use signal_hook::consts::{SIGSTOP, SIGTSTP};
use std::io::{self, BufWriter};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use std::{panic, thread};

const REDRAW: Duration = Duration::from_millis(500);

struct Takeover;

impl Takeover {
    fn begin() -> io::Result<Takeover> {
        let takeover = Takeover;
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen).map(|()| takeover)
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        if !thread::panicking() {
            restore();
        }
    }
}

fn restore() {
    let _ = terminal::disable_raw_mode();
    let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
}

pub fn run(feed: &mut Feed) -> anyhow::Result<()> {
    // Not even a second signal ends the tool at once, since that would leave the terminal raw.
    let interrupted = Arc::new(AtomicBool::new(false));
    for signal in ENDING_SIGNALS {
        signal_hook::flag::register(signal, interrupted.clone())?;
    }
    // A file that is no log is refused before the screen flickers.
    feed.update()?;
    let report_panic = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        restore();
        report_panic(panic);
    }));
    let suspended = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGTSTP, suspended.clone())?;
    let mut takeover = Takeover::begin()?;
    // Its destructor prints, and so panics, if the terminal has hung up.
    let mut terminal = ManuallyDrop::new(Terminal::new(CrosstermBackend::new(BufWriter::new(io::stdout())))?);
    let (input, mut settings, mut frozen, mut due) = (input(), Settings::default(), None, Instant::now());
    while !interrupted.load(Relaxed) {
        if suspended.swap(false, Relaxed) {
            drop(takeover);
            signal_hook::low_level::raise(SIGSTOP)?;
            takeover = Takeover::begin()?;
            terminal.clear()?;
        }
        feed.update()?;
        if Instant::now() >= due {
            let (model, status) =
                frozen.as_ref().map_or((&feed.model, Some(feed.status)), |model| (model, None));
            let scene = Scene { model, status, name: &feed.name, settings };
            terminal.draw(|frame| frame.render_widget(scene, frame.area()))?;
            due = Instant::now() + REDRAW;
        }
        let event =
            match input.recv_timeout(if feed.status == Status::Reading { Duration::ZERO } else { TICK }) {
                Err(mpsc::RecvTimeoutError::Timeout) => continue,
                event => event??,
            };
        due = Instant::now();
        let Event::Key(key) = event else { continue };
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char('c' | '\\' | '4'), true) | (KeyCode::Char('q' | 'Q') | KeyCode::Esc, _) => break,
            (KeyCode::Char('z'), true) => suspended.store(true, Relaxed),
            (KeyCode::Char('l'), true) => terminal.clear()?,
            (KeyCode::Char('p' | 'P' | ' '), _) => frozen = frozen.is_none().then(|| feed.model.clone()),
            (KeyCode::Char('s' | 'S'), _) => settings.next_order(),
            (KeyCode::Char('t' | 'T') | KeyCode::Tab, _) => settings.pools_first ^= true,
            _ => {}
        }
    }
    Ok(())
}

/// On a thread of its own, since crossterm's read never returns once the terminal has hung up.
fn input() -> mpsc::Receiver<io::Result<Event>> {
    let (sender, receiver) = mpsc::sync_channel(0);
    thread::spawn(move || while sender.send(event::read()).is_ok() {});
    receiver
}
