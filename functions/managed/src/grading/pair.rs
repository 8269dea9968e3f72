//! A value before and after a change.

#[derive(Clone, Copy)]
pub struct Pair<T> {
    pub before: T,
    pub after: T,
}

impl<T> Pair<T> {
    pub fn map<U>(&self, convert: impl Fn(&T) -> U) -> Pair<U> {
        Pair { before: convert(&self.before), after: convert(&self.after) }
    }

    pub fn both(&self, predicate: impl Fn(&T) -> bool) -> bool {
        predicate(&self.before) && predicate(&self.after)
    }

    pub fn either(&self, predicate: impl Fn(&T) -> bool) -> bool {
        predicate(&self.before) || predicate(&self.after)
    }
}
