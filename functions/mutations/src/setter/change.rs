//! The operations of the setters.

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change<'a> {
    Set(&'a str),
    Unset,
    Add(&'a str),
    Remove(&'a str),
}

impl Change<'_> {
    pub(super) fn is_list_operation(self) -> bool {
        matches!(self, Self::Add(_) | Self::Remove(_))
    }
}
