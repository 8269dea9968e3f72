//! Times whole processes, from start to exit.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use cubfn_testkit::{RunOutput, TempFleet};

/// A command, and the setup to run before each execution.
pub struct Job<'a> {
    pub command: Command,
    pub input: Option<PathBuf>,
    pub prepare: Box<dyn Fn() + 'a>,
}

pub struct Timing {
    /// Its `time` is the median.
    pub cost: Cost,
    pub run: RunOutput,
}

pub struct Cost {
    pub time: Duration,
    pub peak_megabytes: f64,
}

impl<'a> Job<'a> {
    pub fn cubfn(directory: &TempFleet, line: &str) -> Self {
        let arguments = shlex::split(line).unwrap();
        directory.create_command(&arguments.iter().map(String::as_str).collect::<Vec<_>>()).into()
    }

    pub fn peer(directory: &TempFleet, program: &str, arguments: &[&str]) -> Self {
        let mut command = Command::new(get_peer_path(program));
        command.current_dir(directory.path("")).args(arguments);
        command.into()
    }

    pub fn with_setup(self, prepare: impl Fn() + 'a) -> Self {
        Self { prepare: Box::new(prepare), ..self }
    }

    pub fn with_stdin(self, input: PathBuf) -> Self {
        Self { input: Some(input), ..self }
    }

    fn measure_time(&mut self) -> Duration {
        (self.prepare)();
        if let Some(input) = &self.input {
            self.command.stdin(File::open(input).unwrap());
        }
        let start = Instant::now();
        self.command.output().unwrap();
        start.elapsed()
    }

    /// Runs the job under GNU time. This is separate from `measure_time`, because the overhead would distort short
    /// runs.
    fn measure_memory(&self) -> (RunOutput, f64) {
        (self.prepare)();
        let report = tempfile::NamedTempFile::new().unwrap();
        let mut time = Command::new(get_peer_path("time"));
        time.args(["--quiet", "--format=%M", "--output"]).arg(report.path());
        time.arg(self.command.get_program()).args(self.command.get_args());
        time.envs(self.command.get_envs().filter_map(|(key, value)| Some((key, value?))));
        if let Some(input) = &self.input {
            time.stdin(File::open(input).unwrap());
        }
        let run = RunOutput::capture(time.current_dir(self.command.get_current_dir().unwrap()));
        assert!(matches!(run.status, Some(0 | 1)), "{:?} failed: {}", self.command, run.stderr);
        (run, parse_kib_as_megabytes(&std::fs::read_to_string(report.path()).unwrap()))
    }
}

impl From<Command> for Job<'_> {
    fn from(command: Command) -> Self {
        Self { command, input: None, prepare: Box::new(|| ()) }
    }
}

/// Runs each job once to warm up, then interleaves the jobs in each round, so that system noise affects all equally.
pub fn measure_interleaved<const JOBS: usize>(rounds: usize, mut jobs: [Job; JOBS]) -> [Timing; JOBS] {
    let memory_results = jobs.each_ref().map(Job::measure_memory);
    let rounds: Vec<_> = (0..rounds).map(|_| jobs.each_mut().map(Job::measure_time)).collect();
    let mut times = (0..JOBS).map(|job| {
        let mut times: Vec<_> = rounds.iter().map(|round| round[job]).collect();
        times.sort();
        times[times.len() / 2]
    });
    memory_results
        .map(|(run, peak_megabytes)| Timing { cost: Cost { time: times.next().unwrap(), peak_megabytes }, run })
}

pub fn get_peer_path(program: &str) -> PathBuf {
    Path::new(&std::env::var_os("PEERS").expect("run this with `make bench`")).join(program)
}

pub fn parse_kib_as_megabytes(kibibytes: &str) -> f64 {
    kibibytes.trim().parse::<f64>().unwrap() * 1024.0 / 1e6
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.time.as_secs_f64() {
            seconds if seconds < 0.1 => write!(formatter, "{:.1} ms", seconds * 1e3)?,
            seconds => write!(formatter, "{seconds:.2} s")?,
        }
        write!(formatter, ", {:.0} MB", self.peak_megabytes)
    }
}
