//! The connection on which the tool hears how its request went.

use jvmpulse_core::control::{self, Reply};
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::mem;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::{Duration, Instant};

#[derive(Clone)]
pub struct Caller(pub Arc<UnixStream>);

impl Caller {
    /// Never waits, even for a tool that is stopped and has a full backlog.
    pub fn connect(path: &str) -> io::Result<Caller> {
        // A socket's address holds only 107 bytes, and the path of a descriptor always fits.
        let socket = File::options().read(true).custom_flags(libc::O_PATH).open(path)?;
        let short = format!("/proc/self/fd/{}", socket.as_raw_fd());
        // SAFETY: the address is plain data that ends in zeros, and the new descriptor has one owner.
        unsafe {
            let mut address: libc::sockaddr_un = mem::zeroed();
            address.sun_family = libc::AF_UNIX as _;
            address.sun_path.iter_mut().zip(short.bytes()).for_each(|(slot, byte)| *slot = byte as _);
            let fd =
                libc::socket(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC | libc::SOCK_NONBLOCK, 0);
            let stream =
                (fd >= 0).then(|| UnixStream::from_raw_fd(fd)).ok_or_else(io::Error::last_os_error)?;
            match libc::connect(fd, (&raw const address).cast(), size_of_val(&address) as _) {
                0 => Ok(Caller(Arc::new(stream))),
                _ => Err(io::Error::last_os_error()),
            }
        }
    }

    /// Tells whether the tool was still there to hear it.
    pub fn tell(&self, reply: &Reply) -> bool {
        let line = control::line(reply);
        // SAFETY: the call only reads the line.
        let sent =
            unsafe { libc::send(self.0.as_raw_fd(), line.as_ptr().cast(), line.len(), libc::MSG_NOSIGNAL) };
        sent == line.len() as isize
    }

    /// Returns when either side has hung up, or the limit has passed.
    pub fn await_hang_up(&self, limit: Option<Duration>) {
        let started = Instant::now();
        let wait = || {
            self.0.set_nonblocking(false)?;
            // A timeout of zero is an error, which ends the wait too.
            self.0.set_read_timeout(limit.map(|limit| limit.saturating_sub(started.elapsed())))?;
            (&*self.0).read(&mut [0])
        };
        while wait().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {}
    }
}
