package dev.drover.agent.vm;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;

/** A libvirt in memory. Like the real one it outlives each runner, and tells of changes only by hints. */
final class FakeHypervisor implements Hypervisor {
    private static final Pattern ID = Pattern.compile("^drover-\\w+-");

    /** Each of these names VMs by id. */
    final Map<String, State> domains = new ConcurrentHashMap<>();

    final Map<String, String> xml = new ConcurrentHashMap<>();
    final Map<String, String> refusals = new ConcurrentHashMap<>();
    final Set<String> hungStarts = ConcurrentHashMap.newKeySet();
    final List<String> starts = new CopyOnWriteArrayList<>();
    final List<String> presses = new CopyOnWriteArrayList<>();
    final AtomicInteger failedCalls = new AtomicInteger();

    volatile int pressesToPowerOff = Integer.MAX_VALUE;
    volatile boolean reachable = true;
    volatile boolean shutDown;

    private final Map<String, String> names = new ConcurrentHashMap<>();
    private volatile Listener listener;

    void becomes(String id, State state) {
        domains.put(id, state);
        hint(id);
    }

    void hint(String id) {
        listener.changed(names.get(id));
    }

    void reconnect() {
        reachable = true;
        listener.connected();
    }

    private String id(String domain) {
        String id = ID.matcher(domain).replaceFirst("");
        names.put(id, domain);
        return id;
    }

    private void answer() throws IOException {
        if (!reachable) {
            failedCalls.incrementAndGet();
            throw new IOException("libvirt did not answer");
        }
    }

    @Override
    public void listen(Listener listener) {
        this.listener = listener;
    }

    @Override
    public String daemon() {
        return "qemu:///system";
    }

    @Override
    public String whyUnusable() {
        return null;
    }

    @Override
    public State state(String domain) throws IOException {
        answer();
        return domains.getOrDefault(id(domain), State.MISSING);
    }

    @Override
    public void start(String domain, String description) throws IOException, InterruptedException {
        answer();
        String id = id(domain);
        xml.put(id, description);
        domains.put(id, State.STARTING);
        starts.add(id);
        if (refusals.containsKey(id)) {
            domains.put(id, State.OFF);
            throw new IOException(refusals.get(id));
        }
        if (hungStarts.contains(id)) {
            new CountDownLatch(1).await();
        }
        becomes(id, State.RUNNING);
    }

    @Override
    public void pressPowerButton(String domain) {
        presses.add(id(domain));
        if (domains.get(id(domain)) != State.PAUSED
                && Collections.frequency(presses, id(domain)) >= pressesToPowerOff) {
            becomes(id(domain), State.POWERED_OFF);
        }
    }

    @Override
    public void setPaused(String domain, boolean paused) {
        becomes(id(domain), paused ? State.PAUSED : State.RUNNING);
    }

    @Override
    public void remove(String domain) throws IOException {
        answer();
        domains.remove(id(domain));
    }

    @Override
    public void shutDown() {
        shutDown = true;
    }

    @Override
    public void close() {}
}
