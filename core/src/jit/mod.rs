//! Pairs what the JVM tells about each compilation.
