//! A channel as SHOW and the streaming API describe it.

use crate::base::{ObjectName, Span, Time};
use crate::model::{Header, InSql, Kind, KindDeclaration, Object};

#[derive(Clone, Debug, Default)]
pub struct Channel {
    pub header: Header,
    pub table: Option<ObjectName>,
    pub status: Option<ChannelStatus>,
}

impl Object for Channel {
    const KIND: Kind = Kind(&KindDeclaration {
        stage: 20,
        name: "channel",
        in_sql: InSql::No,
    });

    fn header(&self) -> &Header {
        &self.header
    }
}

#[derive(Clone, Debug, Default)]
pub struct ChannelStatus {
    pub read_at: Time,
    pub state_code: Option<String>,
    pub rows_inserted: Option<u64>,
    pub rows_parsed: Option<u64>,
    pub rows_rejected: Option<u64>,
    pub last_rejection: Option<Time>,
    pub error: Option<String>,
    pub latency: Option<Span>,
}

impl ChannelStatus {
    pub fn is_healthy(&self) -> Option<bool> {
        self.state_code
            .as_deref()
            .map(|code| matches!(code, "SUCCESS" | "ACTIVE"))
    }
}
