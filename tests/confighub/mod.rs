//! ConfigHub as a store, and guardrails as its Triggers, against the fake server.

mod end_to_end;
mod guardrails;
mod login;
mod organisation;
mod reads;
mod variants;
mod writes;
