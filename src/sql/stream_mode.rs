//! Which changes a stream delivers.

use frostwatch_base::keywords;

keywords! {
    #[derive(Default)]
    pub enum StreamMode {
        #[default]
        Standard = "default",
        AppendOnly = "append_only",
        InsertOnly = "insert_only",
        Unknown = "unknown",
    }
}
