//! Tests the crate through a model of RDS, which also shows that a planner needs no other crate.

mod grading;
mod resolver;
mod service;
