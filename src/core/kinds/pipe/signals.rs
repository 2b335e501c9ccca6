//! The signals of pipes.

use super::model::Pipe;
use crate::model::Object;
use crate::signals::{Aspect, Stops, signals};

signals! {
    kind: Pipe::KIND;
    PIPE_STOPPED = "pipe_stopped" {
        summary: "is not loading",
        remedy: "Fix what SYSTEM$PIPE_STATUS names, which can take a new pipe.",
        stops: Stops::Data,
    }
    PIPE_LOAD_ERRORS = "pipe_load_errors" {
        summary: "fails to load files",
        remedy: "Read the errors in COPY_HISTORY, correct the files or the format, and load them with COPY INTO.",
        aspect: Aspect::Contents,
        stops: Stops::Data,
    }
    PIPE_BACKLOG = "pipe_backlog" {
        summary: "has files that wait too long",
        remedy: "Watch pendingFileCount in SYSTEM$PIPE_STATUS, and send fewer, larger files.",
        stops: Stops::Data,
        is_held: true,
    }
}
