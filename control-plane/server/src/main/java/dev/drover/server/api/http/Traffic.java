package dev.drover.server.api.http;

import java.time.Duration;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.FlowShape;
import org.apache.pekko.stream.Inlet;
import org.apache.pekko.stream.Outlet;
import org.apache.pekko.stream.stage.AbstractInOutHandler;
import org.apache.pekko.stream.stage.GraphStage;
import org.apache.pekko.stream.stage.GraphStageLogic;
import org.apache.pekko.util.ByteString;

/**
 * Notes when one connection's bytes last moved, for the sweep of {@link Connections}. Each of Pekko's own time limits
 * would wake its stream every second. As a stage, it goes just before the socket.
 */
final class Traffic extends GraphStage<FlowShape<ByteString, ByteString>> {
    private final Inlet<ByteString> in = Inlet.create("traffic.in");
    private final Outlet<ByteString> out = Outlet.create("traffic.out");
    private final FlowShape<ByteString, ByteString> shape = FlowShape.of(in, out);
    private volatile long movedAt = System.nanoTime();
    private volatile long writtenAt;
    private volatile boolean awaitsReader;

    ByteString received(ByteString bytes) {
        movedAt = System.nanoTime();
        return bytes;
    }

    boolean isSilentFor(Duration time) {
        return System.nanoTime() - movedAt >= time.toNanos();
    }

    boolean isUnreadFor(Duration time) {
        return awaitsReader && System.nanoTime() - writtenAt >= time.toNanos();
    }

    @Override
    public FlowShape<ByteString, ByteString> shape() {
        return shape;
    }

    @Override
    public GraphStageLogic createLogic(Attributes attributes) {
        return new GraphStageLogic(shape) {
            {
                setHandlers(in, out, new AbstractInOutHandler() {
                    @Override
                    public void onPush() {
                        writtenAt = System.nanoTime();
                        movedAt = writtenAt;
                        awaitsReader = true;
                        push(out, grab(in));
                    }

                    @Override
                    public void onPull() {
                        awaitsReader = false;
                        pull(in);
                    }
                });
            }
        };
    }
}
