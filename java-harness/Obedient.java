import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.InputStreamReader;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.net.URLDecoder;
import java.util.concurrent.locks.LockSupport;
import jvmpulse.MemUseTracker;

/** Does what each line of its input says, and then prints "done" and the line's number. */
public final class Obedient {
    public static void main(String[] args) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println("ready");
        int number = 0;
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            switch (words[0]) {
                case "gc":
                    System.gc();
                    break;
                case "churn":
                    Churn.main(new String[] {words[1], "4"});
                    break;
                case "thread":
                    allocateSteadily(URLDecoder.decode(words[1], "UTF-8"), Integer.parseInt(words[2]));
                    break;
                case "once":
                    Allocate.start(URLDecoder.decode(words[1], "UTF-8"), () -> Allocate.bytes(Allocate.MIB)).join();
                    break;
                case "track":
                    MemUseTracker.Scope scope = MemUseTracker.named("parse").start("GET /orders");
                    Allocate.bytes(Allocate.MIB);
                    scope.close();
                    break;
                case "beans":
                    System.out.print(beans());
                    break;
                case "watch":
                    printHeapGrowthUntilTheNextByte();
                    break;
                default:
                    throw new IllegalArgumentException(line);
            }
            System.out.println("done " + ++number + ".");
        }
    }

    private static void allocateSteadily(String name, int kibEachTurn) {
        Allocate.start(name, () -> {
            while (true) {
                Allocate.bytes(kibEachTurn * Allocate.KIB);
                LockSupport.parkNanos(10_000_000);
            }
        });
    }

    /** What the MXBeans say, as Prometheus's Java client would put it. */
    static String beans() {
        StringBuilder page = new StringBuilder("beans\n");
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            String labels = "{pool=\"" + pool.getName() + "\"} ";
            append(page, "jvm_memory_pool_", labels, pool.getUsage());
            if (pool.getCollectionUsage() != null) {
                page.append("jvm_memory_pool_collection_used_bytes" + labels);
                page.append(pool.getCollectionUsage().getUsed()).append('\n');
            }
        }
        append(page, "jvm_memory_", "{area=\"heap\"} ", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage());
        append(page, "jvm_memory_", "{area=\"nonheap\"} ",
                ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage());
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            page.append("jvm_gc_collection_seconds_count{gc=\"" + collector.getName() + "\"} ");
            page.append(collector.getCollectionCount()).append('\n');
        }
        return page.toString();
    }

    private static void append(StringBuilder page, String prefix, String labels, MemoryUsage usage) {
        page.append(prefix + "used_bytes" + labels + usage.getUsed() + "\n");
        page.append(prefix + "committed_bytes" + labels + usage.getCommitted() + "\n");
        page.append(prefix + "max_bytes" + labels + usage.getMax() + "\n");
    }

    /** Exact under Serial with -XX:-UseTLAB. */
    private static void printHeapGrowthUntilTheNextByte() throws Exception {
        byte[] watching = "watching\n".getBytes("US-ASCII");
        Runtime runtime = Runtime.getRuntime();
        System.out.write(watching, 0, 0);
        // System.in would allocate its buffer at the first small read.
        FileInputStream unbuffered = new FileInputStream(FileDescriptor.in);
        unbuffered.read(watching, 0, 0);
        long free = runtime.freeMemory();
        System.out.write(watching, 0, watching.length);
        unbuffered.read(watching, 0, 1);
        long grown = free - runtime.freeMemory();
        System.out.println("grew by " + grown + " bytes");
    }
}
