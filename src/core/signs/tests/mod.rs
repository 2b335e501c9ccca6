mod effects;
mod event_table;
mod statements;
