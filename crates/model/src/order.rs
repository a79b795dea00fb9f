//! Putting things in order with one copy of the sort. The standard ones add some 4 kB to the Actions' module at each
//! call, as does each kind of `BTreeMap`, so a map that is only looked things up in is a `HashMap`.

use std::cmp::Ordering;

pub trait SortOn<T> {
    /// A stable sort.
    fn sort_on<K: Ord>(&mut self, key: impl Fn(&T) -> K);
}

impl<T> SortOn<T> for [T] {
    fn sort_on<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        rearrange(swaps(self.len(), &|a, b| keys[a].cmp(&keys[b])), self);
    }
}

/// The items in order, each once.
pub fn distinct<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    rearrange(swaps(items.len(), &|a, b| items[a].cmp(&items[b])), &mut items);
    items.dedup();
    items
}

fn rearrange<T>(swaps: Vec<usize>, items: &mut [T]) {
    for (place, source) in swaps.into_iter().enumerate() {
        items.swap(place, source);
    }
}

/// For each place in turn, the place to swap it with.
fn swaps(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order = Vec::from_iter(0..len);
    order.sort_by(|a, b| compare(*a, *b));
    let (mut place_of, mut item_at) = (Vec::from_iter(0..len), Vec::from_iter(0..len));
    for (place, wanted) in order.iter_mut().enumerate() {
        let (source, displaced) = (place_of[*wanted], item_at[place]);
        (item_at[source], place_of[displaced], *wanted) = (displaced, source, source);
    }
    order
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_agree_with_the_standard_sort_on_every_short_list() {
        for code in 0..4_u32.pow(6) {
            let keys = Vec::from_iter((0..code % 7).map(|digit| code / 4_u32.pow(digit) % 4));
            let mut ours = Vec::from_iter(keys.iter().enumerate());
            let mut standard = ours.clone();
            ours.sort_on(|(_, key)| **key);
            standard.sort_by_key(|(_, key)| **key);
            assert_eq!(ours, standard);
            assert_eq!(distinct(&keys), Vec::from_iter(std::collections::BTreeSet::from_iter(&keys)));
        }
    }
}
