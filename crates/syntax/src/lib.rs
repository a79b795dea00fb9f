//! Decides whether two versions of a file differ in nothing but formatting and comments.

/// Whether `old` and `new`, two versions of the file at `path`, mean the same. In doubt, they do not.
pub fn equivalent(_path: &str, old: &[u8], new: &[u8]) -> bool {
    old == new
}
