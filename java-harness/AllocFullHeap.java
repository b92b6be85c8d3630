/** Fills the heap to the last object and keeps it full until its input ends. */
public final class AllocFullHeap {
    private static Object[] chain;

    public static void main(String[] args) throws Exception {
        byte[] ready = "ready\n".getBytes("US-ASCII");
        System.out.write(ready, 0, 0);
        System.in.available();
        System.in.read(ready, 0, 0);
        for (int length = 64 * Allocate.KIB; length > 0; length /= 16) {
            try {
                while (true) {
                    Object[] link = new Object[length];
                    link[0] = chain;
                    chain = link;
                }
            } catch (OutOfMemoryError full) {
                // Smaller objects may still fit.
            }
        }
        System.out.write(ready, 0, ready.length);
        System.out.flush();
        System.in.read();
        chain = null;
    }
}
