/** Measures what Java code allocates, with the jvmpulse agent. Start at {@link jvmpulse.MemUseTracker}. */
package jvmpulse;
