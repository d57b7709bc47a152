package dev.drover.server.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.protocol.Finding;
import dev.drover.protocol.api.storage.ImageView;
import dev.drover.server.Given;
import dev.drover.server.image.ImageStore;
import java.util.List;
import org.assertj.core.groups.Tuple;
import org.junit.jupiter.api.Test;

class ImageChecksTest {
    private static List<Finding> of(int copies, int servers, boolean several) {
        ImageView image = new ImageView("base", "raw", 512, 512, "0f", "ann", Given.NOON).withCopies(copies);
        return ImageChecks.of(new ImageStore.Census(List.of(image), servers, several));
    }

    @Test
    void oneCopyIsEnoughOnlyForALoneServer() {
        assertThat(of(1, 1, false)).extracting(Finding::level).containsExactly(Finding.Level.OK);
        assertThat(of(2, 3, true)).extracting(Finding::level).containsExactly(Finding.Level.OK);
        assertThat(of(1, 2, true))
                .extracting(Finding::level, Finding::found)
                .containsExactly(Tuple.tuple(Finding.Level.WARNING, "Only one server has the bytes of 'base'."));
    }

    @Test
    void noCopyIsAFaultWhichHidesNoWarning() {
        assertThat(of(0, 1, true))
                .extracting(Finding::level)
                .containsExactly(Finding.Level.FAULT, Finding.Level.WARNING);
    }
}
