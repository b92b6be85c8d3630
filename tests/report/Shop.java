import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Request;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.handler.AbstractHandler;

/**
 * A Jetty server on loopback that runs until its input ends. With the argument "planted" it leaks, starts a
 * thread that allocates 512 MB and exits, and has one method deoptimized again and again.
 */
public final class Shop extends AbstractHandler {
    private static final int CHUNK = 16 * 1024;
    private static final long NANOS_FOR_A_LEAKED_CHUNK = 1_500_000;
    private static final int MOST_LEAKED_CHUNKS = 20_000;
    private static final int DISCOUNTS = 20;

    private static final List<byte[]> SESSIONS = new ArrayList<>();
    private static volatile Object sink;
    private static int revenue;

    private final boolean leaks;
    private final long started = System.nanoTime();

    private Shop(boolean leaks) {
        this.leaks = leaks;
    }

    @Override
    public void handle(String target, Request base, HttpServletRequest request, HttpServletResponse response)
            throws IOException {
        if (leaks) {
            rememberSession();
        }
        response.setContentType("application/json");
        response.getWriter().print(listOrders());
        base.setHandled(true);
    }

    private static String listOrders() {
        StringBuilder orders = new StringBuilder("[");
        for (int order = 0; order < 100; order++) {
            orders.append("{\"id\":").append(order).append("},");
        }
        return orders.append("{}]").toString();
    }

    /** Paced by the clock, so that the leak is the same on a slow machine. */
    private synchronized void rememberSession() {
        long due = Math.min(MOST_LEAKED_CHUNKS, (System.nanoTime() - started) / NANOS_FOR_A_LEAKED_CHUNK);
        while (SESSIONS.size() < due) {
            SESSIONS.add(new byte[CHUNK]);
        }
    }

    private static void exportOrders() {
        for (int chunk = 0; chunk < (512 << 20) / CHUNK; chunk++) {
            sink = new byte[CHUNK];
        }
    }

    /** The compiler leaves out each case that has not come up yet. */
    private static void price(int discount) {
        if (discount == 1) revenue += 3;
        if (discount == 2) revenue *= 5;
        if (discount == 3) revenue -= 7;
        if (discount == 4) revenue ^= 11;
        if (discount == 5) revenue += 13;
        if (discount == 6) revenue *= 17;
        if (discount == 7) revenue -= 19;
        if (discount == 8) revenue ^= 23;
        if (discount == 9) revenue += 29;
        if (discount == 10) revenue *= 31;
        if (discount == 11) revenue -= 37;
        if (discount == 12) revenue ^= 41;
        if (discount == 13) revenue += 43;
        if (discount == 14) revenue *= 47;
        if (discount == 15) revenue -= 53;
        if (discount == 16) revenue ^= 59;
        if (discount == 17) revenue += 61;
        if (discount == 18) revenue *= 67;
        if (discount == 19) revenue -= 71;
        if (discount == 20) revenue ^= 73;
    }

    private static void introduceDiscounts() {
        for (int discount = 0; discount <= DISCOUNTS; discount++) {
            for (int order = 0; order < 100_000; order++) {
                price(order == 0 ? discount : 0);
            }
        }
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        server.setHandler(new Shop(args[0].equals("planted")));
        server.start();
        System.out.println(server.getURI().getPort() + " ready");
        BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
        while (commands.readLine() != null) {
            Thread export = new Thread(Shop::exportOrders, "export-1");
            export.start();
            export.join();
            introduceDiscounts();
            System.out.println("planted");
        }
        server.stop();
    }
}
