//! Turns what the GC callbacks read into pauses and cycles.
