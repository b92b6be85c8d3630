//! Lines of HotSpot's unified log, as the agent's tap receives them.

use crate::units::Uptime;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line<'a> {
    pub t: Uptime,
    /// The kernel's id of the thread that wrote the line.
    pub thread: u32,
    /// Without padding, such as `gc,marking`.
    pub tags: &'a str,
    pub message: &'a str,
}
