package dev.drover.agent.link;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** HttpURLConnection takes a connection that closes early for the end of the body. This does not. */
final class WholeBody extends InputStream {
    private final InputStream body;
    private long left;

    WholeBody(InputStream body, long length) {
        this.body = body;
        left = length;
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = body.read(buffer, offset, length);
        if (count < 0 && left > 0) {
            throw new EOFException("the download broke off");
        }
        left -= Math.max(0, count);
        return count;
    }

    @Override
    public void close() throws IOException {
        body.close();
    }
}
