//! Turns allocation counters into records that add up.
