import java.io.IOException;

/** Keeps threads from attaching, as the agent's sampler must, until standard input has a line. Needs JDK 8 to 17. */
public final class HoldsTheSampler {
    public static void main(String[] args) throws IOException {
        synchronized (Thread.currentThread().getThreadGroup()) {
            System.out.println("ready");
            Sink.last = System.in.read();
        }
        System.out.println("released");
        Sink.last = System.in.read();
    }
}
