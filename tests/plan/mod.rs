//! `plan`, its gate, and the commands that stage changes.

mod baselines;
mod deletions;
mod grader;
mod grades;
mod manifest;
mod migrations;
mod promote;
mod properties;
mod replace;
mod reports;
mod unmodelled;
mod upgrade;
