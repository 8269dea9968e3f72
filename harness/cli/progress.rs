//! A progress spinner on standard error for long runs.

use std::io::IsTerminal;
use std::sync::OnceLock;
use std::thread;
use std::time::Duration;

use cubfn_commands::text;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

const SPINNER_DELAY: Duration = Duration::from_millis(500);

static SPINNER: OnceLock<ProgressBar> = OnceLock::new();

/// Clears the spinner when dropped.
pub struct SpinnerGuard;

pub fn start() -> SpinnerGuard {
    if std::io::stderr().is_terminal() {
        let spinner = SPINNER.get_or_init(|| ProgressBar::hidden().with_style(ProgressStyle::default_spinner()));
        cubfn_commands::progress::set_listener(set_message);
        thread::spawn(move || {
            thread::sleep(SPINNER_DELAY);
            if !spinner.is_finished() {
                spinner.set_draw_target(ProgressDrawTarget::stderr());
                spinner.enable_steady_tick(Duration::from_millis(120));
            }
        });
    }
    SpinnerGuard
}

fn set_message(message: &str) {
    if let Some(spinner) = SPINNER.get() {
        spinner.set_message(text::escape_line(message).into_owned());
    }
}

/// Clears the spinner. Called by commands that run indefinitely or write to standard error themselves.
pub fn stop() {
    if let Some(spinner) = SPINNER.get() {
        spinner.finish_and_clear();
    }
}

impl Drop for SpinnerGuard {
    fn drop(&mut self) {
        stop();
    }
}
