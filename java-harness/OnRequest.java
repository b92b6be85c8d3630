import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/** Collects when told to: "gc TIMES" or "churn MEGABYTES". Answers "done 1", "done 2" and so on. */
public final class OnRequest {
    public static void main(String[] args) throws IOException {
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        System.out.println("ready");
        int done = 0;
        for (String request; (request = requests.readLine()) != null; ) {
            serve(request.split(" "));
            System.out.println("done " + ++done);
        }
    }

    static void serve(String[] request) {
        int amount = Integer.parseInt(request[1]);
        if (request[0].equals("gc")) {
            for (int i = 0; i < amount; i++) {
                System.gc();
            }
        } else {
            for (long i = 0; i < amount * 64L; i++) {
                Sink.last = new byte[16 * 1024];
            }
        }
    }
}
