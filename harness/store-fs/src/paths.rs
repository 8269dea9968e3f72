//! Paths relative to the fleet root. The root is the empty path.

use relative_path::RelativePath;

/// The extensions of the files that are read.
pub(crate) const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub(crate) fn parent_directory(path: &str) -> &str {
    find_last_slash(path).map_or("", |index| &path[..index])
}

pub(crate) fn file_name(path: &str) -> &str {
    find_last_slash(path).map_or(path, |index| &path[index + 1..])
}

/// Faster than `rfind` on short strings, where its setup cost dominates.
fn find_last_slash(path: &str) -> Option<usize> {
    path.bytes().rposition(|byte| byte == b'/')
}

/// The ancestor directories of `path`, nearest first, ending with the root.
pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(parent_directory(path)), |directory| {
        (!directory.is_empty()).then(|| parent_directory(directory))
    })
}

/// Returns `path` relative to `directory`, or `None` if it is not at or below `directory`.
pub(crate) fn strip_directory<'p>(directory: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(directory)?;
    if directory.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Joins two paths and normalizes `.` and `..`. The result starts with `..` if it is above the root.
pub(crate) fn join(directory: &str, path: &str) -> String {
    RelativePath::new(directory).join_normalized(path).into_string()
}

/// Replaces the prefix `from` of `path` with `to`. `path` may be outside `from`.
pub(crate) fn rebase(path: &str, from: &str, to: &str) -> String {
    join(to, RelativePath::new(from).relative(path).as_str())
}

/// Whether `path` is at or below `directory`. Unlike `strip_directory`, it handles `..` above the root.
pub(crate) fn contains(directory: &str, path: &str) -> bool {
    let count_parents = |path: &str| path.split('/').take_while(|part| *part == "..").count();
    let is_above_root = directory.split('/').all(|part| part == "..");
    (is_above_root && count_parents(directory) >= count_parents(path))
        || strip_directory(directory, path).is_some_and(|rest| count_parents(rest) == 0)
}

/// A path without its extension, if that is one of [`EXTENSIONS`].
pub(crate) fn strip_extension(path: &str) -> Option<&str> {
    let (stem, extension) = path.rsplit_once('.')?;
    EXTENSIONS.iter().any(|supported| supported.eq_ignore_ascii_case(extension)).then_some(stem)
}

/// Quotes `path` as one shell argument.
pub(crate) fn quote_for_shell(path: &str) -> String {
    let path = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    shlex::try_quote(&path).unwrap_or_default().into_owned()
}
