//! The two revisions that a check compares.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The change.
    Head,
    /// What the change started from.
    Base,
}

/// Something that each side has its own of.
pub struct Sides<T> {
    pub head: T,
    /// `None` if the check has no base.
    pub base: Option<T>,
}

impl<T> Sides<T> {
    /// The base's, if that is asked for and there is one. Otherwise the head's.
    pub fn get(&self, side: Side) -> &T {
        match (side, &self.base) {
            (Side::Base, Some(base)) => base,
            _ => &self.head,
        }
    }
}

impl<T: Send> Sides<T> {
    /// Works on both sides at once, in the current thread pool.
    pub fn map_in_parallel<R: Send>(self, work: impl Fn(T) -> R + Sync) -> Sides<R> {
        let (head, base) = rayon::join(|| work(self.head), || self.base.map(&work));
        Sides { head, base }
    }
}
