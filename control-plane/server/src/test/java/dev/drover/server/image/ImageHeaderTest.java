package dev.drover.server.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ImageHeaderTest {
    private static ByteBuffer qcow2() {
        return ByteBuffer.allocate(512).putInt(0, 0x514649fb).putInt(4, 3).putLong(24, 1L << 30);
    }

    @Test
    void tellsQcow2FromRaw() {
        assertThat(ImageHeader.read(qcow2().array(), 4096)).isEqualTo(new ImageHeader("qcow2", 1L << 30));
        assertThat(ImageHeader.read(new byte[512], 4096)).isEqualTo(new ImageHeader("raw", 4096));
    }

    @Test
    void refusesAnImageThatNamesAnotherFile() {
        assertThatThrownBy(() -> ImageHeader.read(qcow2().putLong(8, 300).array(), 4096))
                .hasMessageContaining("backing file");
        assertThatThrownBy(() -> ImageHeader.read(qcow2().putLong(72, 4).array(), 4096))
                .hasMessageContaining("external data file");
    }

    @Test
    void refusesWhatIsPlainlyNoDisk() {
        assertThatThrownBy(() -> ImageHeader.read(new byte[0], 0)).hasMessageContaining("0 bytes");
        assertThatThrownBy(() -> ImageHeader.read(
                        ByteBuffer.allocate(512).putInt(0, 0x1f8b0800).array(), 4096))
                .hasMessageContaining("gzip");
    }
}
