//! Kubernetes' regex library.

use std::cell::RefCell;
use std::collections::HashMap;

use cel::common::types::{CelInt, CelList, CelString};
use cel::{Env, ExecutionError, add_member_overload};
use regex::Regex;

use super::{CelResult, DeclarationResult, to_cel_strings};

pub fn declare(env: &mut Env) -> DeclarationResult {
    add_member_overload!(env, fn find: (CelString, CelString) -> Result<CelString>)?;
    add_member_overload!(env, fn find_all: (CelString, CelString) -> Result<CelList>)?;
    add_member_overload!(env, fn find_up_to: (CelString, CelString, CelInt) -> Result<CelList>, name = "findAll")
}

/// Compiles `pattern`, caching the result for the rest of the invocation.
pub fn compile_regex(pattern: &str) -> CelResult<Regex> {
    /// Bounds the cache, because patterns read from resources may all be distinct.
    const CACHE_CAPACITY: usize = 64;
    thread_local!(static CACHE: RefCell<HashMap<String, Regex>> = RefCell::default());
    CACHE.with_borrow_mut(|cache| {
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        let regex = Regex::new(pattern).map_err(|error| ExecutionError::function_error("regex", error))?;
        if cache.len() < CACHE_CAPACITY {
            cache.insert(pattern.to_owned(), regex.clone());
        }
        Ok(regex)
    })
}

fn find(this: &CelString, pattern: &CelString) -> CelResult<CelString<'static>> {
    Ok(compile_regex(pattern)?.find(this).map_or("", |found| found.as_str()).to_owned().into())
}

fn find_all(this: &CelString, pattern: &CelString) -> CelResult<CelList<'static>> {
    find_up_to(this, pattern, &CelInt::from(-1))
}

fn find_up_to(this: &CelString, pattern: &CelString, limit: &CelInt) -> CelResult<CelList<'static>> {
    let limit = usize::try_from(*limit.inner()).unwrap_or(usize::MAX);
    Ok(to_cel_strings(compile_regex(pattern)?.find_iter(this).take(limit).map(|found| found.as_str())).into())
}
