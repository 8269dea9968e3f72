//! Benchmarks cubfn and comparable tools in one run, and prints Markdown. Run with `make bench` or `make bench-scale`.
//!
//! It fails if the programs' results differ, never because of a timing.

mod bot;
mod fleet;
mod peers;
mod scale;
mod timing;

fn main() {
    let selected: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let benchmarks: [(&str, fn()); 3] = [("peers", peers::run), ("bot", bot::run), ("scale", scale::run)];
    for (_, run) in benchmarks.iter().filter(|(name, _)| selected.iter().any(|selected_name| selected_name == name)) {
        run();
    }
}
