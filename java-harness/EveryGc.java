import java.util.ArrayList;
import java.util.List;

/** Provokes each kind of collection in a 64 MB heap: churn, humongous arrays, System.gc() and a full heap. */
public final class EveryGc {
    public static void main(String[] args) throws InterruptedException {
        Churn.main(new String[] {"400", "20"});
        for (int i = 0; i < 40; i++) {
            Sink.last = new byte[3 * 1024 * 1024];
            Thread.sleep(2);
        }
        System.gc();
        for (int i = 0; i < 2; i++) {
            fillHeap();
        }
        Churn.main(new String[] {"50", "1"});
        System.gc();
        Quiet.await();
    }

    static void fillHeap() {
        try {
            List<byte[]> hoard = new ArrayList<>();
            while (true) {
                hoard.add(new byte[100 * 1024]);
            }
        } catch (OutOfMemoryError expected) {
            Sink.last = null;
        }
    }
}
