package dev.drover.agent.vm;

import java.awt.image.BufferedImage;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ByteChannel;
import java.nio.channels.Channels;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import javax.imageio.ImageIO;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;

/** A VNC client that takes one picture. RFC 6143 has the protocol. */
final class Screenshot {
    private static final byte[] VERSION = "RFB 003.008\n".getBytes(StandardCharsets.US_ASCII);
    private static final int NO_SECURITY = 1;
    private static final int RAW = 0;
    private static final int DESKTOP_SIZE = -223;
    private static final int MOST_PIXELS = 4096 * 4096;

    /** SetPixelFormat, for big-endian 0RGB; and SetEncodings, for the two above. */
    private static final byte[] FORMATS =
            HexFormat.of().parseHex("00000000" + "2018010100ff00ff00ff100800000000" + "02000002" + "00000000ffffff21");

    private Screenshot() {}

    static byte[] png(ByteChannel screen) throws IOException {
        DataInputStream in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(screen), 1 << 16));
        OutputStream out = Channels.newOutputStream(screen);
        in.skipNBytes(VERSION.length);
        out.write(VERSION);
        in.skipNBytes(in.readUnsignedByte());
        out.write(NO_SECURITY);
        in.readInt();
        // Shared, so that a viewer stays connected.
        out.write(1);
        BufferedImage picture = picture(in.readUnsignedShort(), in.readUnsignedShort());
        in.skipNBytes(16);
        in.skipNBytes(in.readInt());
        out.write(FORMATS);
        for (long missing = ask(out, picture); missing > 0; ) {
            if (in.readUnsignedByte() != 0) {
                // A bell, which has no body.
                continue;
            }
            in.readByte();
            for (int left = in.readUnsignedShort(); left > 0; left--) {
                int x = in.readUnsignedShort();
                int y = in.readUnsignedShort();
                int width = in.readUnsignedShort();
                int height = in.readUnsignedShort();
                int encoding = in.readInt();
                if (encoding == DESKTOP_SIZE) {
                    picture = picture(width, height);
                    missing = ask(out, picture);
                } else if (encoding != RAW || x + width > picture.getWidth() || y + height > picture.getHeight()) {
                    throw new IOException("its screen sent what was not asked for");
                } else {
                    byte[] bytes = new byte[width * height * Integer.BYTES];
                    int[] pixels = new int[width * height];
                    in.readFully(bytes);
                    ByteBuffer.wrap(bytes).asIntBuffer().get(pixels);
                    picture.setRGB(x, y, width, height, pixels, 0, width);
                    missing -= pixels.length;
                }
            }
        }
        ByteArrayOutputStream png = new ByteArrayOutputStream();
        try (ImageOutputStream inMemory = new MemoryCacheImageOutputStream(png)) {
            ImageIO.write(picture, "png", inMemory);
        }
        return png.toByteArray();
    }

    private static BufferedImage picture(int width, int height) throws IOException {
        if (width == 0 || height == 0 || (long) width * height > MOST_PIXELS) {
            throw new IOException("its screen is " + width + " by " + height + " pixels");
        }
        return new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    }

    /** For all of the screen. Returns how many pixels that is. */
    private static long ask(OutputStream out, BufferedImage picture) throws IOException {
        out.write(ByteBuffer.allocate(10)
                .put((byte) 3)
                .put((byte) 0)
                .putInt(0)
                .putShort((short) picture.getWidth())
                .putShort((short) picture.getHeight())
                .array());
        return (long) picture.getWidth() * picture.getHeight();
    }
}
