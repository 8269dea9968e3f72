//! The bot that serves functions to a ConfigHub Channel.
//!
//! An [`Executor`] runs one function [`Request`] on the engine, independently of Channels. [`serve`] claims a Channel
//! and passes its runs to the executor.

mod channel;
mod functions;
mod id;
mod logs;
mod status;

pub use channel::{Settings, serve};
pub use functions::{Executor, Request, Response};
pub use logs::{LogFormat, LogLevel, init_logging};
pub use status::Status;
