//! A stream is an offset into its table's changes, which goes stale when nothing moves it.

use jiff::{SignedDuration, Timestamp};

use super::{Account, DEFAULT_OWNER, Id};
use crate::time::{self, MINUTE, Ms};

/// How long after `stale_after` a stream is still readable.
const GRACE: Ms = 10 * MINUTE;

/// A stream to add.
#[derive(Clone, Debug)]
pub struct Stream {
    name: String,
    table: String,
    append_only: bool,
    owner: String,
    unconsumed_for: Ms,
}

impl Stream {
    pub fn new(name: &str, table: &str) -> Self {
        let (name, table, owner) = (name.to_owned(), table.to_owned(), DEFAULT_OWNER.to_owned());
        Self {
            name,
            table,
            append_only: false,
            owner,
            unconsumed_for: 0,
        }
    }

    pub(crate) fn append_only(mut self) -> Self {
        self.append_only = true;
        self
    }

    pub(crate) fn owner(mut self, role: &str) -> Self {
        self.owner = role.to_owned();
        self
    }

    /// As if it had been created this long ago, and never consumed.
    pub fn unconsumed_for(mut self, length: SignedDuration) -> Self {
        self.unconsumed_for = time::millis(length);
        self
    }
}

pub struct StreamState {
    pub source: Id,
    pub append_only: bool,
    pub owner: String,
    pub invalid_reason: Option<String>,
    offset: u64,
    consumed: Ms,
}

impl Account {
    pub fn add_stream(&mut self, stream: Stream) -> &mut Self {
        let name = self.place(&stream.name);
        let source = self.tables.id(&name.resolve(&stream.table));
        let consumed = self.now - stream.unconsumed_for;
        let offset = self.tables[self.base_table(source)].version;
        let Stream {
            append_only, owner, ..
        } = stream;
        let state = StreamState {
            source,
            append_only,
            owner,
            invalid_reason: None,
            offset,
            consumed,
        };
        self.streams.insert(name, consumed, state);
        self
    }

    /// Someone reads it in a DML statement. That does nothing for a stream that is stale.
    pub(crate) fn consume_stream(&mut self, stream: &str) -> &mut Self {
        self.consume(self.streams.named(stream).id);
        self
    }

    pub fn invalidate_stream(&mut self, stream: &str, reason: &str) -> &mut Self {
        self.streams.named_mut(stream).invalid_reason = Some(reason.to_owned());
        self
    }

    /// CREATE OR REPLACE, which repairs a stale or invalid stream. Its tasks read the new one.
    pub fn recreate_stream(&mut self, stream: &str) -> &mut Self {
        let source = self
            .tables
            .id(&self.tables[self.streams.named(stream).source].name);
        let offset = self.tables[self.base_table(source)].version;
        let stream = self.streams.named_mut(stream);
        let old_source = std::mem::replace(&mut stream.source, source);
        (stream.offset, stream.consumed, stream.invalid_reason) = (offset, self.now, None);
        stream.created = self.now;
        if old_source != source {
            let triggers = self.tables[self.base_table(old_source)].triggers.clone();
            let base = self.base_table(source);
            self.tables[base].triggers.extend(triggers);
        }
        self
    }

    /// None when its source was dropped or replaced.
    pub fn stream_stale_after(&self, stream: &str) -> Option<Timestamp> {
        self.stale_after(self.streams.named(stream))
            .map(time::timestamp)
    }

    pub fn stream_is_stale(&self, stream: &str) -> bool {
        self.is_stale(self.streams.named(stream))
    }

    pub(crate) fn stale_after(&self, stream: &StreamState) -> Option<Ms> {
        let gone = self.tables[stream.source].dropped
            || self.tables[self.base_table(stream.source)].dropped;
        (!gone).then(|| stream.consumed + self.stream_window(stream.source))
    }

    pub(crate) fn is_stale(&self, stream: &StreamState) -> bool {
        self.stale_after(stream)
            .is_none_or(|after| self.now > after + GRACE)
    }

    pub(super) fn has_data(&self, id: Id) -> bool {
        let stream = &self.streams[id];
        stream.offset != self.tables[self.base_table(stream.source)].version
    }

    pub(super) fn consume(&mut self, id: Id) {
        if !self.is_stale(&self.streams[id]) {
            let version = self.tables[self.base_table(self.streams[id].source)].version;
            let stream = &mut self.streams[id];
            (stream.offset, stream.consumed) = (version, self.now);
        }
    }

    /// The code and message that reading it fails with.
    pub(super) fn stream_error(&self, id: Id) -> Option<(&'static str, String)> {
        let stream = &self.streams[id];
        let name = &stream.name;
        if stream.dropped {
            Some((
                "002003",
                format!(
                    "SQL compilation error:\nObject '{name}' does not exist or not authorized."
                ),
            ))
        } else if self.is_stale(stream) {
            Some((
                "091901",
                format!("Stream '{name}' is stale and cannot be read. Recreate the stream."),
            ))
        } else {
            stream
                .invalid_reason
                .as_ref()
                .map(|reason| ("091901", format!("Stream '{name}' is invalid: {reason}")))
        }
    }
}
