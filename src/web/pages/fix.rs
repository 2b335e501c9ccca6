//! A fix, as a script to copy or as words to read.

use askama::Template;
use frostwatch_core::signals;

#[derive(Template)]
#[template(path = "fix.html")]
pub struct Fix {
    script: Option<String>,
    prose: Vec<String>,
}

impl Fix {
    pub fn of(fix: &signals::Fix) -> Self {
        let notes = fix.notes().filter(|_| !fix.has_sql());
        Self {
            script: fix.has_sql().then(|| fix.to_string()),
            prose: notes.map(str::to_owned).collect(),
        }
    }
}
