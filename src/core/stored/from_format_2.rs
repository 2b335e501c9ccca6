//! Turns the findings and incidents of format 2 into those of format 3, which keeps faults apart and texts typed.

use serde_json::{Value, json};

use crate::registry;

/// Only a good run or refresh ends these.
const FAILURES: [&str; 5] = [
    "task_failing",
    "task_stuck",
    "task_overdue",
    "task_not_triggered",
    "dynamic_table_failing",
];

/// Each signal that was tracked becomes a fault.
pub fn findings(file: &mut Value) {
    let Some(tracker) = file.as_object_mut().and_then(|file| file.remove("tracker")) else {
        return;
    };
    let causes: foldhash::HashMap<String, &Value> = items(&tracker["published"])
        .map(|finding| (finding["id"].to_string(), &finding["cause"]))
        .collect();
    let fault = |tracked: &Value| {
        let row = &tracked["row"];
        let in_grace = row["in_grace"] == true;
        json!({
            "latest": observation(row),
            "level": if in_grace { "info" } else { text(&row["severity"]) },
            "noticed_at": tracked["noticed_at"],
            "is_confirmed": tracked["is_shown"],
            "clear_since": tracked["gone_since"],
            "cause": causes.get(&row["id"].to_string()),
        })
    };
    file["faults"] = items(&tracker["open"]).map(fault).collect();
}

fn observation(row: &Value) -> Value {
    let evidence = &row["evidence"];
    let error = error(&evidence["error"], &evidence["code"]);
    let has_failed =
        FAILURES.iter().any(|signal| row["signal"] == *signal) || !evidence["code"].is_null();
    let times = evidence["began"]
        .as_i64()
        .zip(evidence["last_data"].as_i64());
    json!({
        "signal": row["signal"],
        "id": row["id"],
        "severity": row["severity"],
        "excuse": (row["in_grace"] == true).then_some("grace"),
        "message": message(&row["message"], &error),
        "fix": fix(&row["fix"]),
        "owner": row["owner"],
        "labels": row["labels"],
        "as_of": row["as_of"],
        "since": row["since"],
        "facts": {
            "began": evidence["began"],
            "failed_at": has_failed.then_some(&row["since"]),
            "last_data": evidence["last_data"],
            "period": times.map(|(due, last)| due.saturating_sub(last)),
            "error": error,
            "query_id": row["query_id"],
            "failed_task": evidence["failed_task"],
            "quiet_source": evidence["quiet_source"],
            "may_be_symptom": row["may_be_symptom"],
            "needs_history": row["wants_look"],
        },
    })
}

/// For the file of open incidents, and for the record.
pub fn incidents(file: &mut Value) {
    for key in ["open", "just_closed", "incidents"] {
        let list = file.get_mut(key).and_then(Value::as_array_mut);
        list.into_iter()
            .flatten()
            .filter(|it| it.is_object())
            .for_each(incident);
    }
}

fn incident(incident: &mut Value) {
    let old = incident.clone();
    let member = |entry: &Value| {
        let mut member = entry[2].as_object().cloned().unwrap_or_default();
        // Errors are classified differently now, so only the fact that there was one carries over.
        let error = entry[2]["error"]
            .as_u64()
            .map(|_| json!({"blocks_the_run": false}));
        member.insert("error".to_owned(), error.into());
        json!([entry[0], member])
    };
    incident["members"] = items(&old["members"]).map(member).collect();
    let notices = incident.get_mut("notices").and_then(Value::as_array_mut);
    for notice in notices
        .into_iter()
        .flatten()
        .filter_map(Value::as_object_mut)
    {
        notice.insert("severity".to_owned(), "warning".into());
    }
    incident["fixed_at"] = old["mended_at"].clone();
    incident["wording"] = wording(&old["wording"]);
    incident["worded_detail"] = message(&old["worded_detail"], &incident["wording"]["error"]);
    let worst = &old["at_its_worst"];
    incident["at_its_worst"] = json!([wording(&worst[0]), worst[1].as_u64().unwrap_or(0)]);

    // An incident about one object's own fault is now told from that object's others by the fault's aspect.
    let is_own =
        |entry: &&Value| entry[0]["name"] == old["cause"]["name"] && entry[2]["role"] == "cause";
    let own = items(&old["members"]).find(is_own);
    let signal = own.and_then(|entry| registry::signals().find(|it| entry[2]["signal"] == it.name));
    if let (Some(signal), Some(detail)) = (signal, incident.pointer_mut("/cause/detail"))
        && old["cause"]["kind"] != "account"
    {
        *detail = signal.aspect_name().into();
    }
}

fn wording(old: &Value) -> Value {
    let error = error(&old["error"], &Value::Null);
    json!({
        "summary": text(&old["summary"]),
        "detail": message(&old["detail"], &error),
        "error": error,
        "held_up": message(&old["held_up"], &Value::Null),
        "fix": fix(&old["fix"]),
        "advice": fix(&old["advice"]),
        "runbook": text(&old["runbook"]),
    })
}

fn error(words: &Value, code: &Value) -> Value {
    match text(words) {
        "" => Value::Null,
        words => json!({"code": code, "text": words}),
    }
}

/// Snowflake's words always followed a colon. All after one counts as an error, so that none escapes masking.
fn message(old: &Value, error: &Value) -> Value {
    let (mut pieces, mut rest) = (Vec::new(), text(old));
    while let Some((words, after)) = rest.split_once(": ") {
        pieces.push(json!(format!("{words}: ")));
        let known = error["text"]
            .as_str()
            .and_then(|error| after.strip_prefix(error));
        pieces.push(match known {
            Some(_) => error.clone(),
            None => json!({"code": null, "text": after}),
        });
        rest = known.unwrap_or_default();
    }
    pieces.extend((!rest.is_empty()).then(|| json!(rest)));
    pieces.into()
}

fn fix(old: &Value) -> Value {
    let step = |line: &str| match (line.strip_prefix("-- "), line.strip_suffix(';')) {
        (None, Some(statement))
            if line.starts_with(|c: char| c.is_ascii_uppercase()) && !line.contains(": ") =>
        {
            json!({"sql": statement})
        }
        (note, _) => json!({"note": note.unwrap_or(line)}),
    };
    text(old).lines().map(step).collect()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn incident_that_was_catching_up_keeps_the_time_of_its_fix() {
        let mut file = json!({"open": [{"mended_at": 1234}]});
        incidents(&mut file);
        assert_eq!(file["open"][0]["fixed_at"], 1234);
    }
}
