//! Opens the logs that a command is given.
