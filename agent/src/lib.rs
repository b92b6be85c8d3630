//! The jvmpulse agent. `entry` is where the JVM calls in, and `session` starts the rest.

mod alloc;
mod entry;
mod exhaustion;
mod gc;
mod guard;
mod jit;
mod jvm;
mod memfd;
mod metrics;
mod outbox;
mod output;
mod sampler;
mod session;
mod sources;
mod tap;
mod worker;
mod writer;
