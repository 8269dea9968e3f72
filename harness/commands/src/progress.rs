//! Progress messages of a long run. They are discarded unless the frontend sets a listener.

use std::sync::OnceLock;

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Only the first call has an effect. A message may contain unescaped text from the user.
pub fn set_listener(listener: fn(&str)) {
    LISTENER.get_or_init(|| listener);
}

pub(crate) fn set_message(message: impl AsRef<str>) {
    if let Some(listener) = LISTENER.get() {
        listener(message.as_ref());
    }
}
