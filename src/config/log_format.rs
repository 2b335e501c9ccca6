//! How logs are written.

frostwatch_core::keywords! {
    pub enum LogFormat {
        Text = "text",
        Json = "json",
    }
}
