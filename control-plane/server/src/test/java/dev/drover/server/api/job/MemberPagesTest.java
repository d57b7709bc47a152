package dev.drover.server.api.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.catalog.Catalog;
import dev.drover.persistence.catalog.Filter;
import dev.drover.protocol.api.Page;
import dev.drover.protocol.api.job.JobSpec;
import dev.drover.server.Given;
import dev.drover.server.api.http.Call;
import dev.drover.server.entity.Absent;
import dev.drover.server.entity.Payer;
import dev.drover.server.job.JobArray;
import dev.drover.server.job.JobCommand;
import java.util.List;
import org.junit.jupiter.api.Test;

class MemberPagesTest {
    private static final Catalog.Slice NONE_PLACED = new Catalog.Slice(List.of(), false);

    private static Page<JobTexts.Text> page(int characters, int first) {
        JobSpec spec =
                Given.jobSpec(",\"array\":{\"indices\":\"1-1000\"},\"env\":{\"A\":\"" + "x".repeat(characters) + "\"}");
        JobArray array = (JobArray) Given.after(new Absent(), new JobCommand.Submit("1", spec, new Payer("ann")));
        return MemberPages.of(array, NONE_PLACED, Filter.all("job/1"), first, 10_000);
    }

    @Test
    void smallMembersFillOnePage() {
        Page<JobTexts.Text> page = page(1, 0);

        assertThat(page.items()).hasSize(1000);
        assertThat(page.next()).isNull();
    }

    @Test
    void largeMembersEndAPageAtItsSizeAndTheCursorNamesTheLastShown() {
        Page<JobTexts.Text> page = page(100_000, 501);

        assertThat(page.items().stream()
                        .mapToLong(member -> member.whole().length)
                        .sum())
                .isBetween((long) Catalog.MOST_BYTES, Catalog.MOST_BYTES + 101_000L);
        assertThat(page.next())
                .isEqualTo(Call.cursor(Integer.toString(500 + page.items().size())));
    }
}
