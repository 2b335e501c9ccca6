//! Snowpipe Streaming channels, which write rows through a pipe.

use jiff::SignedDuration;

use super::{Account, DEFAULT_OWNER, Event, Id};
use crate::name::Name;
use crate::time::{self, MINUTE, Ms, SECOND};

const SUCCESS: &str = "SUCCESS";
const USUAL_LATENCY: Ms = 4 * SECOND;

/// A channel to add. Unless told otherwise it writes every minute, through its table's default pipe.
#[derive(Clone, Debug)]
pub struct Channel {
    table: String,
    name: String,
    pipe: Option<String>,
    interval: Ms,
}

impl Channel {
    /// A channel's `name` is taken as it is, in any letter case.
    pub fn new(table: &str, name: &str) -> Self {
        Self {
            table: table.to_owned(),
            name: name.to_owned(),
            pipe: None,
            interval: MINUTE,
        }
    }

    /// A named streaming pipe, which is created if need be.
    pub(crate) fn pipe(self, pipe: &str) -> Self {
        Self {
            pipe: Some(pipe.to_owned()),
            ..self
        }
    }

    pub fn writes_every(self, interval: SignedDuration) -> Self {
        Self {
            interval: time::millis(interval).max(SECOND),
            ..self
        }
    }
}

pub struct ChannelState {
    pub table: Id,
    pub pipe: Id,
    pub status: String,
    pub inserted: i64,
    pub rejected: i64,
    pub last_error: Option<(Ms, String)>,
    pub latency: Ms,
    rejects_with: Option<String>,
    interval: Ms,
}

impl Account {
    pub fn add_channel(&mut self, channel: Channel) -> &mut Self {
        let table_name = Name::object(&channel.table);
        let table = self.tables.id(&table_name);
        let default = format!("{}-STREAMING", table_name.bare());
        let (pipe_name, owner) = match &channel.pipe {
            Some(pipe) => (
                self.place(&table_name.resolve(pipe).to_string()),
                Some(DEFAULT_OWNER),
            ),
            None => (
                Name::of(&[table_name.database(), table_name.schema(), &default]),
                None,
            ),
        };
        let known = self.pipes.find(&pipe_name).map(|pipe| pipe.id);
        let pipe = known.unwrap_or_else(|| self.create_pipe(pipe_name, table, None, owner));
        let state = ChannelState {
            table,
            pipe,
            status: SUCCESS.to_owned(),
            inserted: 0,
            rejected: 0,
            last_error: None,
            latency: USUAL_LATENCY,
            rejects_with: None,
            interval: channel.interval,
        };
        let id = self
            .channels
            .insert(key(&table_name, &channel.name), self.now, state);
        let first = self.rng.i64(1..=channel.interval);
        self.plan(first, Event::ChannelFlushes(id));
        self
    }

    /// A `channel_status_code` such as `ERR_CHANNEL_MUST_BE_REOPENED`. It writes nothing meanwhile.
    pub fn break_channel(&mut self, table: &str, channel: &str, status: &str) -> &mut Self {
        self.channel_mut(table, channel).status = status.to_owned();
        self
    }

    /// Some rows of every write are rejected.
    pub fn reject_rows(&mut self, table: &str, channel: &str, message: &str) -> &mut Self {
        self.channel_mut(table, channel).rejects_with = Some(message.to_owned());
        self
    }

    pub fn slow_channel(
        &mut self,
        table: &str,
        channel: &str,
        latency: SignedDuration,
    ) -> &mut Self {
        self.channel_mut(table, channel).latency = time::millis(latency);
        self
    }

    /// Undoes `break_channel`, `reject_rows` and `slow_channel`.
    pub fn repair_channel(&mut self, table: &str, channel: &str) -> &mut Self {
        let channel = self.channel_mut(table, channel);
        (channel.status, channel.rejects_with, channel.latency) =
            (SUCCESS.to_owned(), None, USUAL_LATENCY);
        self
    }

    pub(crate) fn channel_of_pipe(&self, pipe: Id, name: &str) -> Option<&ChannelState> {
        let channel = self
            .channels
            .find(&key(&self.tables[self.pipes[pipe].table].name, name))?;
        (channel.pipe == pipe).then_some(channel)
    }

    pub(super) fn channel_flushes(&mut self, id: Id) {
        let channel = &mut self.channels[id];
        if channel.dropped {
            return;
        }
        let (table, interval, newest) =
            (channel.table, channel.interval, self.now - channel.latency);
        if channel.status == SUCCESS && self.pipes[channel.pipe].is_running() {
            channel.inserted += self.rng.i64(100..1000);
            if let Some(message) = channel.rejects_with.clone() {
                channel.rejected += self.rng.i64(1..20);
                channel.last_error = Some((self.now, message));
            }
            self.write(table, Some(newest));
        }
        self.plan(interval, Event::ChannelFlushes(id));
    }

    fn channel_mut(&mut self, table: &str, channel: &str) -> &mut ChannelState {
        let id = self.channels.id(&key(&Name::object(table), channel));
        &mut self.channels[id]
    }
}

/// Channels of different tables can share a name.
fn key(table: &Name, channel: &str) -> Name {
    Name::of(&[table.database(), table.schema(), channel, table.bare()])
}
