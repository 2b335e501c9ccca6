//! SHOW CHANNELS, and their status from the Snowpipe Streaming REST API.

use std::collections::BTreeMap;

use foldhash::HashMap;
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::model::{Channel, ChannelStatus};
use crate::base::{ObjectName, Span, Time, ident, table_of_default_pipe};
use crate::model::{Header, Listing, Object};
use crate::query::{Polled, Show, Source, Splits, clipped, parse_text_timestamp, show};

const SHOW: Show = Show::unpaged("CHANNELS", &[]);
const BATCH: usize = 100;
const AT_ONCE: usize = 8;
const NO_PIPE: &str = "ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED";
const NO_CHANNEL: &str = "ERR_CHANNEL_DOES_NOT_EXIST_OR_IS_NOT_AUTHORIZED";

pub async fn list(
    source: &Source,
    splits: &mut Splits,
    previous: &Listing<Channel>,
    is_ignored: impl Fn(&Channel) -> bool,
) -> Polled<Listing<Channel>> {
    let Polled {
        value: mut channels,
        error,
    } = show::list(source, &SHOW, splits, previous, |answer| {
        let [table, parent, domain] =
            answer.columns(["table_name", "parent_name", "parent_domain"]);
        move |row, header| {
            // A classic channel belongs to a table, and has no status.
            let pipe = row.filled(parent).filter(|_| {
                row.text(domain)
                    .is_some_and(|word| word.eq_ignore_ascii_case("PIPE"))
            })?;
            let [database, schema, channel, _] = header.name.parts();
            let name =
                ObjectName::channel(database, schema, channel, beside(&header.name, pipe).name());
            Some(Channel {
                table: row.filled(table).map(|table| beside(&name, table)),
                status: previous.get(&name).and_then(|old| old.status.clone()),
                header: Header { name, ..header },
            })
        }
    })
    .await;

    let mut by_pipe: BTreeMap<ObjectName, Vec<ObjectName>> = BTreeMap::new();
    for name in channels
        .iter()
        .map(Object::name)
        .filter(|name| channels.is_current(name) && !channels.get(name).is_some_and(&is_ignored))
    {
        by_pipe
            .entry(name.sibling(name.pipe().unwrap_or_default()))
            .or_default()
            .push(name.clone());
    }
    let batches = by_pipe
        .iter()
        .flat_map(|(pipe, names)| names.chunks(BATCH).map(move |names| (pipe, names)));
    let mut answers = stream::iter(batches)
        .map(async |(pipe, names)| {
            let bare: Vec<&str> = names.iter().map(ObjectName::name).collect();
            (
                pipe,
                names,
                source
                    .api
                    .channel_statuses([pipe.database(), pipe.schema(), pipe.name()], &bare)
                    .await,
            )
        })
        .buffered(AT_ONCE);
    let (mut problems, mut statuses) = (Vec::from_iter(error), HashMap::default());
    while let Some((pipe, names, answer)) = answers.next().await {
        match answer {
            Ok(mut found) => {
                statuses.extend(names.iter().map(|name| (name, found.remove(name.name()))))
            }
            // A default pipe only comes to be with its table's first write.
            Err(error)
                if error.is_missing_object() && table_of_default_pipe(pipe.name()).is_some() =>
            {
                statuses.extend(names.iter().map(|name| (name, None)));
            }
            Err(error) => {
                let advice = if error.is_denied() {
                    "; grant OPERATE on it, or ignore its channels"
                } else {
                    ""
                };
                problems.push(format!("channels of {pipe}: {error}{advice}"));
            }
        }
    }
    for channel in channels.iter_mut() {
        if let Some(json) = statuses.remove(channel.name()) {
            let status = json
                .and_then(|json| status(&json, channel.header.seen_at, channel.status.as_ref()));
            channel.status = status.filter(|status| !is_absent(channel.name(), status));
        }
    }
    Polled::with(channels, &problems)
}

/// SHOW gives a bare name as it is stored. A qualified one is taken too.
fn beside(channel: &ObjectName, text: &str) -> ObjectName {
    let qualified =
        ident::split(text).filter(|parts| parts.len() == 3 && parts[0] == channel.database());
    qualified
        .and_then(|parts| channel.resolve(&parts))
        .unwrap_or_else(|| channel.sibling(text))
}

/// A channel whose named pipe is gone is not absent, but broken until it is reopened.
fn is_absent(channel: &ObjectName, status: &ChannelStatus) -> bool {
    match status.state_code.as_deref() {
        Some(NO_PIPE) => channel.pipe().and_then(table_of_default_pipe).is_some(),
        code => code == Some(NO_CHANNEL),
    }
}

fn status(json: &Value, read_at: Time, old: Option<&ChannelStatus>) -> Option<ChannelStatus> {
    let number = |key: &str| {
        json[key]
            .as_u64()
            .or_else(|| json[key].as_str()?.parse().ok())
    };
    let milliseconds = |key: &str| number(key).and_then(|value| i64::try_from(value).ok());
    let state_code = json
        .as_object()?
        .get("channel_status_code")
        .and_then(Value::as_str)
        .map(clipped);
    let rows_rejected = number("rows_errors").or_else(|| number("rows_error_count"));
    let stated = milliseconds("last_error_timestamp").map(Time).or_else(|| {
        json["last_error_timestamp"]
            .as_str()
            .and_then(parse_text_timestamp)
            .map(Time::from)
    });
    let has_grown = old
        .and_then(|old| old.rows_rejected)
        .is_some_and(|before| rows_rejected > Some(before));
    let noticed = if has_grown {
        Some(read_at)
    } else {
        old.and_then(|old| old.last_rejection)
    };
    Some(ChannelStatus {
        read_at,
        state_code,
        rows_inserted: number("rows_inserted"),
        rows_parsed: number("rows_parsed"),
        rows_rejected,
        last_rejection: stated
            .filter(|time| time.0 > 0)
            .or(noticed)
            .filter(|_| rows_rejected != Some(0)),
        error: json["last_error_message"].as_str().map(clipped),
        latency: milliseconds("snowflake_avg_processing_latency_ms").map(Span),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_pipe_breaks_a_channel_unless_it_is_the_default_one() {
        let absent = |(pipe, code): (&str, &str)| {
            let status = ChannelStatus {
                state_code: Some(code.into()),
                ..ChannelStatus::default()
            };
            is_absent(&ObjectName::channel("D", "S", "WEB", pipe), &status)
        };
        let cases = [
            ("EVENTS", NO_PIPE),
            ("RAW-STREAMING", NO_PIPE),
            ("EVENTS", NO_CHANNEL),
            ("RAW-STREAMING", "SUCCESS"),
        ];
        assert_eq!(cases.map(absent), [false, true, true, false]);
    }
}
