//! Reads a log back into events.
