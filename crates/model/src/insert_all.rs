//! Building ordered maps and sets without growing the Actions' module.

/// `collect` for a `BTreeMap` or `BTreeSet` compiles a sort of its own at each call, some kilobytes each time.
pub trait InsertAll: Iterator + Sized {
    fn insert_all<C: Default + Extend<Self::Item>>(self) -> C {
        let mut collection = C::default();
        collection.extend(self);
        collection
    }
}

impl<I: Iterator> InsertAll for I {}
