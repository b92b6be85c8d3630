package jvmpulse;

/** The scopes that were open when a task was wrapped. */
final class Context {
    private final int session;
    private final int[] scopes;

    private Context(int session, int[] scopes) {
        this.session = session;
        this.scopes = scopes;
    }

    /** Null if no scope is open. */
    static Context capture() {
        int session = Agent.session;
        int[] scopes = session == Agent.NO_SESSION ? null : Agent.capture(session, Agent.virtualThread());
        return scopes == null ? null : new Context(session, scopes);
    }

    boolean enter() {
        return Agent.borrow(session, Agent.virtualThread(), scopes);
    }

    void leave(boolean entered) {
        if (entered) {
            Agent.giveBack(session, Agent.virtualThread(), scopes.length);
        }
    }
}
