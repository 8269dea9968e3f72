//! `cubfn serve`: runs the ConfigHub bot.

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand, ValueEnum};
use cubfn_bot::{Executor, LogLevel, Settings, Status};
use cubfn_commands::channel::build_declaration;
use cubfn_commands::{Options, load_engine};
use cubfn_confighub::Client;
use cubfn_engine::Scope;
use jiff::SignedDuration;

use crate::output::CommandOutput;
use crate::progress;

#[derive(Subcommand)]
pub enum Command {
    /// Serve the functions to ConfigHub, as the bot of a Channel
    ///
    /// It logs in with CONFIGHUB_URL and CONFIGHUB_AUTH_PRIVATE_KEY (a service account's key, as JSON), or else with
    /// CUB_SERVER and CUB_TOKEN, or else with your cub login. It runs until SIGINT or SIGTERM.
    #[command(after_help = "Example:\n  cubfn serve tools/cubfn --config cubfn.yaml --listen 127.0.0.1:8080")]
    Serve(Serve),
}

#[derive(Args)]
pub struct Serve {
    /// The Channel, as SPACE/SLUG or its ID
    #[arg(env = "CONFIGHUB_CHANNEL", required_unless_present = "print_commands")]
    channel: Option<String>,
    /// Print the declaration of the functions, for `cub channel create --commands -`, and exit
    #[arg(long)]
    print_commands: bool,
    /// The address that serves /internal/ok, /internal/ready and /metrics [default: disabled]
    #[arg(long, env = "CUBFN_LISTEN", value_name = "HOST:PORT")]
    listen: Option<String>,
    /// The maximum number of in-flight runs
    #[arg(long, value_name = "N", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=1024))]
    concurrency: u16,
    /// How long to wait for in-flight runs after a signal
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = parse_duration)]
    drain_timeout: Duration,
    /// The minimum retry delay; the maximum is 30 times this value
    #[arg(long, value_name = "TIME", default_value = "1s", value_parser = parse_duration)]
    retry_delay: Duration,
    /// [default: text on a terminal, json otherwise]
    #[arg(long, value_name = "FORMAT")]
    log_format: Option<LogFormat>,
    /// error, warn, info or debug
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Json,
    Text,
}

impl Command {
    pub fn run(self, options: &Options) -> Result<CommandOutput> {
        let Self::Serve(serve) = self;
        // Reject a scope: ignoring it would let the bot edit Units that the user meant to exclude.
        let Scope { spaces, units, clusters, environments, regions, unit_filter, resource_filter, .. } = &options.scope;
        let has_lists = [spaces, units, clusters, environments, regions].iter().any(|list| !list.is_empty());
        let is_scoped = has_lists || unit_filter.is_some() || resource_filter.is_some();
        ensure!(!is_scoped, "serve takes no scope: each Trigger or `cub function do` gives its own");
        if serve.print_commands {
            return Ok(CommandOutput::from_json(&build_declaration(&load_engine(options)?)?));
        }
        serve.run_until_signal(options).map(|()| CommandOutput::default())
    }
}

impl Serve {
    fn run_until_signal(self, options: &Options) -> Result<()> {
        let Self { channel, listen, concurrency, drain_timeout, retry_delay, log_format, log_level, .. } = self;
        progress::stop();
        let format = match log_format {
            Some(LogFormat::Text) => cubfn_bot::LogFormat::Text,
            None if std::io::stderr().is_terminal() => cubfn_bot::LogFormat::Text,
            Some(LogFormat::Json) | None => cubfn_bot::LogFormat::Json,
        };
        cubfn_bot::init_logging(format, log_level);
        let channel = channel.context("the CHANNEL argument is required")?;
        let client = Client::from_environment()?;
        // Start before compiling the components, so that liveness probes succeed during compilation.
        let status = Status::start(listen.as_deref())?;
        let executor = Executor::new(load_engine(options)?, Some(client.clone()));
        let settings = Settings { channel, concurrency: concurrency.into(), drain_timeout, retry_delay };
        cubfn_bot::serve(client, executor, settings, status)
    }
}

fn parse_duration(text: &str) -> Result<Duration> {
    let duration =
        text.parse::<SignedDuration>().ok().filter(|duration| duration.is_positive() && duration.as_hours() < 24);
    Ok(duration.context("expected a positive duration of less than a day, such as 500ms, 30s or 2m")?.unsigned_abs())
}
