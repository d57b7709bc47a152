package dev.drover.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.cli.client.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A disk whose boot sector prints a marker on the serial port and halts: a real guest that needs no download. */
final class Guest implements Request.Body {
    static final String IMAGE = "drover-demo";
    static final String MARKER = "GUEST-READY";
    static final long MEMORY_BYTES = 16 << 20;

    private static final int DISK_BYTES = 1 << 20;
    private static final String CODE = "fa31c08ed8fc" // cli; xor ax,ax; mov ds,ax; cld
            + "baf803be177c" // mov dx,0x3f8 (COM1); mov si,0x7c17 (the text after this code)
            + "ac84c07403eeebf8" // next: lodsb; test al,al; jz done; out dx,al; jmp next
            + "f4ebfd"; // done: hlt; jmp done

    @Override
    public String type() {
        return "application/octet-stream";
    }

    @Override
    public long length() {
        return DISK_BYTES;
    }

    @Override
    public void writeTo(OutputStream out) throws IOException {
        out.write(ByteBuffer.allocate(DISK_BYTES)
                .put(HexFormat.of().parseHex(CODE))
                .put((MARKER + "\n").getBytes(UTF_8))
                .putShort(510, (short) 0x55aa)
                .array());
    }
}
