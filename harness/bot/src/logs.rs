//! Structured logging to standard error. Logs name Units and functions, and never contain data, arguments or findings.

pub use tracing::Level as LogLevel;

#[derive(Clone, Copy, Debug)]
pub enum LogFormat {
    /// One JSON object per line.
    Json,
    Text,
}

/// Has no effect if logging is already initialized.
pub fn init_logging(format: LogFormat, level: LogLevel) {
    let subscriber = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).with_target(false);
    // A closed log pipe must not stop the bot.
    let subscriber = subscriber.log_internal_errors(false);
    match format {
        LogFormat::Json => subscriber.json().flatten_event(true).try_init().ok(),
        LogFormat::Text => subscriber.try_init().ok(),
    };
}
