package dev.drover.it.scale;

import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;

/** The client's side of TLS for one {@link Wire}. Its buffers are ready to be added to. */
final class Encryption {
    /** All wires are on one thread. */
    private static final ByteBuffer RECORD = ByteBuffer.allocate(1 << 15);

    ByteBuffer received = ByteBuffer.allocate(2048);
    ByteBuffer unsent = ByteBuffer.allocate(2048);
    private final SSLEngine engine;

    Encryption(SSLContext context) {
        // With no peer named, no session is resumed: each host pays for a handshake of its own.
        engine = context.createSSLEngine();
        engine.setUseClientMode(true);
    }

    /** Takes what it can of the outgoing text, and gives the incoming with what has been decrypted added. */
    ByteBuffer exchange(ByteBuffer outgoing, ByteBuffer incoming) throws IOException {
        ByteBuffer whole = incoming;
        for (boolean moved = true; moved; ) {
            moved = moved(engine.wrap(outgoing.flip(), RECORD.clear()));
            outgoing.compact();
            unsent = Wire.withRoom(unsent, RECORD.flip().remaining()).put(RECORD);
            moved |= moved(engine.unwrap(received.flip(), RECORD.clear()));
            received.compact();
            whole = Wire.withRoom(whole, RECORD.flip().remaining()).put(RECORD);
        }
        return whole;
    }

    private boolean moved(SSLEngineResult result) {
        for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
            task.run();
        }
        return result.bytesConsumed() + result.bytesProduced() > 0;
    }
}
