//! What the tests of this crate share.

#[path = "../base/testing.rs"]
mod properties;

pub use properties::{noise, seeded};

/// With the stack of an ordinary thread, whatever the tests are run with.
pub fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(2 << 20).spawn(work);
    thread.expect("a thread").join().expect("no panic");
}
