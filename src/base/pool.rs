//! One copy of each name, however many listings, definitions and summaries hold it.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use foldhash::HashSet;

static POOL: LazyLock<Mutex<Pool>> = LazyLock::new(Mutex::default);

pub fn shared(text: &str) -> Arc<str> {
    POOL.lock()
        .unwrap_or_else(PoisonError::into_inner)
        .get(text)
}

#[derive(Default)]
struct Pool(HashSet<Arc<str>>);

impl Pool {
    fn get(&mut self, text: &str) -> Arc<str> {
        if let Some(known) = self.0.get(text) {
            return known.clone();
        }
        // It only grows once it has let go of what nobody else holds, and then leaves room so that this is rare.
        if self.0.len() == self.0.capacity() {
            self.0.retain(|text| Arc::strong_count(text) > 1);
            self.0.reserve(self.0.len() / 4);
        }
        let new = Arc::<str>::from(text);
        self.0.insert(new.clone());
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_come_and_go_do_not_pile_up() {
        let mut pool = Pool::default();
        let kept: Vec<_> = (0..100)
            .map(|number| pool.get(&format!("KEPT_{number}")))
            .collect();
        (0..100_000).for_each(|number| drop(pool.get(&format!("DROPPED_{number}"))));
        assert!(pool.0.len() < 1000, "{}", pool.0.len());
        assert!(kept.iter().all(|name| Arc::ptr_eq(name, &pool.get(name))));
    }
}
