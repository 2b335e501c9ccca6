//! Lists of which every object keeps some, and which therefore hold no more than they need.

/// For a list that every object keeps.
pub fn without_spare_room<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    Box::from_iter(items).into_vec()
}

/// Puts `item` in its place in a sorted list of the latest `capacity` items, and gives the one that falls out.
pub fn keep_latest<T, K: Ord>(
    list: &mut Vec<T>,
    item: T,
    capacity: usize,
    key: impl Fn(&T) -> K,
) -> Option<T> {
    let place = list.partition_point(|kept| key(kept) <= key(&item));
    if list.len() < capacity {
        list.reserve_exact(1);
        list.insert(place, item);
        None
    } else if place == 0 {
        Some(item)
    } else {
        list[..place].rotate_left(1);
        Some(std::mem::replace(&mut list[place - 1], item))
    }
}
