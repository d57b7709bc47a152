package dev.drover.it.scale;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.drover.agent.link.Receipts;
import dev.drover.protocol.HostFacts;
import dev.drover.protocol.Json;
import dev.drover.protocol.agent.AgentProtocol;
import dev.drover.protocol.agent.Digest;
import dev.drover.protocol.agent.Pace;
import dev.drover.protocol.agent.ToAgent;
import dev.drover.protocol.agent.ToServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One simulated host's link. It keeps the times of the real agent's {@code Link} and {@code Connection}, in milliseconds. */
final class Agent {
    private static final long HEARTBEAT = AgentProtocol.HEARTBEAT.toMillis();
    private static final long SAMPLE = AgentProtocol.SAMPLE.toMillis();
    private static final long REVIEW = 3000;
    private static final long REVIEWS_A_DIGEST = Digest.PERIOD.toMillis() / REVIEW;
    private static final long DIAL_PATIENCE = 10_000;

    private static final long SILENCE = 10_000;
    private static final long SHORTEST_PAUSE = 100;
    private static final long LONGEST_PAUSE = 2000;
    private static final String UPGRADE =
            "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: c2ltdWxhdGVkIGFnZW50IQ==\r\n";

    private final Fleet fleet;
    private final String name;
    private final String credential;
    private final HostFacts facts;
    private final Machine machine;
    private final List<ToServer> outbox = new ArrayList<>();
    private final Receipts receipts = new Receipts();
    private boolean mayBeUnacknowledged;
    private @Nullable Wire wire;
    private @Nullable Frames frames;
    private ToAgent.@Nullable Welcome welcome;
    private @Nullable String clusterId;
    private long pause = SHORTEST_PAUSE;
    private long dialledAt;
    /** To dial, or else to give up the connection. */
    private long deadline;

    private long heartbeats;

    private Pace pace = Pace.USUAL;
    private boolean everySample;
    private boolean sampleDue;
    private long nextBeat;
    private long nextSample;
    private long nextReview;
    private int reviews = ThreadLocalRandom.current().nextInt(1000);

    Agent(Fleet fleet, String name, String credential, HostFacts facts, long now) {
        this.fleet = fleet;
        this.name = name;
        this.credential = credential;
        this.facts = facts;
        machine = new Machine(fleet, outbox::add);
        // Real hosts are not in step.
        nextBeat = now + ThreadLocalRandom.current().nextLong(HEARTBEAT);
        nextSample = now + ThreadLocalRandom.current().nextLong(SAMPLE);
        nextReview = now + ThreadLocalRandom.current().nextLong(REVIEW);
    }

    void tick(long now) {
        try {
            if (now >= deadline && wire == null) {
                if (!fleet.beginDialling()) {
                    return;
                }
                dialledAt = now;
                deadline = now + DIAL_PATIENCE;
                wire = new Wire(fleet.selector, fleet.servers, this);
                wire.add(Client.request("GET", AgentProtocol.linkPath(name), credential, UPGRADE, ""));
                wire.flush();
            } else if (now >= deadline) {
                hangUp("the server does not answer", now);
            } else if (wire != null && welcome != null) {
                speak(wire, now);
            }
        } catch (IOException e) {
            hangUp(String.valueOf(e.getMessage()), now);
        }
    }

    /** Like the real agent, it piles up no repeats behind a server that is not reading. */
    private void speak(Wire open, long now) throws IOException {
        if (open.isBehind()) {
            return;
        }
        if (now >= nextBeat) {
            nextBeat = next(nextBeat, HEARTBEAT * pace.slowdown(), now);
            beat(open);
        }
        if ((everySample || pace.equals(Pace.USUAL)) ? now >= nextSample : sampleDue) {
            nextSample = next(Math.min(nextSample, now), SAMPLE, now);
            sampleDue = false;
            if (fleet.talk != Fleet.Talk.HEARTBEATS) {
                open.add(machine.sample());
            }
        }
        if (now >= nextReview) {
            nextReview = next(nextReview, REVIEW, now);
            if (mayBeUnacknowledged) {
                repeatUnacknowledged();
            }
            if (++reviews % (REVIEWS_A_DIGEST * pace.slowdown()) == 0 && fleet.talk == Fleet.Talk.EVERYTHING) {
                outbox.add(Digest.of(machine.reports()));
            }
        }
        if (open.isBehind() || !outbox.isEmpty()) {
            send(open);
        }
    }

    private void repeatUnacknowledged() {
        mayBeUnacknowledged = outbox.addAll(receipts.unacknowledged(machine.reports()));
    }

    private static long next(long due, long period, long now) {
        return due + period * (1 + (now - due) / period);
    }

    private void beat(Wire open) throws IOException {
        sampleDue = (heartbeats + 1) % (SAMPLE / HEARTBEAT) == 0;
        open.add(Frames.of("{\"type\":\"heartbeat\",\"number\":" + ++heartbeats + ",\"rttMillis\":0.512,\"clock\":"
                + fleet.clock() + "}"));
    }

    private void send(Wire open) throws IOException {
        if (!outbox.isEmpty()) {
            mayBeUnacknowledged = true;
            open.add(Frames.of(
                    outbox.stream().map(receipts::sending).map(Json::write).collect(Collectors.joining("\n"))));
        }
        outbox.clear();
        open.flush();
    }

    void serve(long now) {
        Wire open = requireNonNull(wire);
        try {
            ByteBuffer bytes = open.serve();
            if (frames == null) {
                Answer answer = Answer.next(bytes);
                if (answer == null) {
                    return;
                } else if (answer.status() != 101) {
                    throw new IOException("the server answered HTTP " + answer.status());
                }
                frames = new Frames();
                deadline = now + SILENCE;
                open.add(Frames.of(Json.write(new ToServer.Hello(
                        AgentProtocol.VERSION, "agent-of-" + name, null, clusterId, facts, false, null))));
            }
            for (String text; (text = frames.next(bytes)) != null; ) {
                hear(open, Json.read(text, ToAgent.class), now);
            }
            if (welcome == null) {
                open.flush();
            } else {
                send(open);
            }
        } catch (IOException e) {
            hangUp(String.valueOf(e.getMessage()), now);
        }
    }

    private void hear(Wire open, ToAgent message, long now) throws IOException {
        if (message instanceof ToAgent.Goodbye goodbye) {
            throw new IOException("the server said: " + goodbye.reason().replace(name, "HOST"));
        } else if (message instanceof ToAgent.Welcome welcoming) {
            welcome = welcoming;

            clusterId = welcoming.clusterId();
            deadline = now + SILENCE;
            fleet.endDialling();
            fleet.linked.incrementAndGet();
            beat(open);
            open.add(machine.sample());
            outbox.clear();
            repeatUnacknowledged();
            outbox.add(Digest.of(machine.reports()));
        } else if (message instanceof ToAgent.Receipt receipt) {
            receipts.received(receipt.number());
        } else if (message instanceof ToAgent.AskDigest) {
            outbox.add(Digest.of(machine.reports()));
        } else if (message instanceof ToAgent.HeartbeatAnswer answer) {
            pace = requireNonNullElse(answer.pace(), Pace.USUAL);
            fleet.pace = pace;
            everySample = answer.everySample();
            deadline = now + SILENCE + pace.grace().toMillis();
        } else if (message instanceof ToAgent.Ordered ordered
                && welcome != null
                && ordered.linkEpoch() == welcome.linkEpoch()) {
            machine.obey(ordered.order());
        }
    }

    private void hangUp(String why, long now) {
        if (wire != null) {
            wire.close();
        }
        if (welcome != null) {
            fleet.linkLost(why);
        } else {
            fleet.endDialling();
        }
        pause = welcome != null && now - dialledAt > HEARTBEAT
                ? SHORTEST_PAUSE
                : Math.min(pause * 3 / 2, LONGEST_PAUSE);
        deadline = now + ThreadLocalRandom.current().nextLong(pause / 2, pause);
        wire = null;
        frames = null;
        welcome = null;
        pace = Pace.USUAL;
    }
}
