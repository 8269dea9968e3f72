//! Runs a command with its output on a pseudo-terminal.

use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::process::{Command, ExitStatus, Stdio};

use rustix::fs::{Mode, OFlags};
use rustix::io::{Errno, FdFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, Winsize};

/// The width that docs/getting-started.md states for the example output.
const COLUMN_COUNT: u16 = 120;

/// Returns the exit status, and standard output and standard error interleaved as a terminal shows them.
pub fn run_in_terminal(mut command: Command) -> (ExitStatus, String) {
    let (mut master, slave) = open_terminal().expect("cannot open a pseudo-terminal");
    // Disables colours and the progress spinner, whose output depends on timing. Neither selects an output format.
    command.env("TERM", "dumb").env("NO_COLOR", "1").env_remove("COLUMNS");
    let mut child = command.stdin(Stdio::null()).stderr(slave.try_clone().unwrap()).stdout(slave).spawn().unwrap();
    // `command` owns descriptors of the slave, and reading `master` ends only when all of them are closed.
    drop(command);

    let mut output = Vec::new();
    if let Err(error) = master.read_to_end(&mut output) {
        // Linux reports a closed slave as EIO, not as end of file.
        assert_eq!(Errno::from_io_error(&error), Some(Errno::IO), "cannot read the pseudo-terminal: {error}");
    }
    (child.wait().unwrap(), String::from_utf8(output).expect("output is UTF-8").replace("\r\n", "\n"))
}

fn open_terminal() -> rustix::io::Result<(File, OwnedFd)> {
    let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
    pty::grantpt(&master)?;
    pty::unlockpt(&master)?;
    let slave_path = pty::ptsname(&master, Vec::new())?;
    let slave = rustix::fs::open(slave_path, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty())?;
    termios::tcsetwinsize(&slave, Winsize { ws_row: 50, ws_col: COLUMN_COUNT, ws_xpixel: 0, ws_ypixel: 0 })?;
    Ok((master.into(), slave))
}
