package dev.drover.server.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.protocol.Cpus;
import dev.drover.protocol.Workload;
import dev.drover.protocol.api.reservation.ReservationSpec;
import dev.drover.server.Given;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReservedTimesTest {
    private static final long HOUR = 3600;

    @Test
    void shortJobsRunUpToMaintenanceAndTheOthersWaitUntilAfterIt() {
        Floor floor = new Floor(2, 4).reserve("m", HOUR, HOUR, "'allHosts':true,'maintenance':true,'users':['ann']");
        Workload tooLong = floor.job("ann", ",'cpus':4,'nodes':2,'walltimeSeconds':3600", 10);
        Workload endless = floor.job("ann", "", 10);
        Workload brief = floor.job("ann", ",'walltimeSeconds':3000", 10);
        Workload test = floor.job("ann", ",'reservation':'m'", 10);
        assertThat(floor.why(tooLong))
                .isEqualTo(
                        "every host is kept for the maintenance m from 1970-01-01T01:00:00Z, which its walltime runs into");
        assertThat(floor.why(endless)).endsWith("with no walltime it might run into that");
        assertThat(floor.why(test)).isEqualTo("its reservation m begins at 1970-01-01T01:00:00Z");
        floor.pass(HOUR);
        floor.pass(HOUR);
        floor.pass(20);
        assertThat(Stream.of(brief, test, tooLong, endless).map(floor::startOf))
                .containsExactly(0L, HOUR, 2 * HOUR, 2 * HOUR + 10);
    }

    @Test
    void vmsAreMovedOffHalfAnHourBeforeMaintenanceAndWhatCannotEndInTimeIsNamed() {
        Floor floor = new Floor(1, 4);
        Workload vm = floor.vm(1);
        Workload endless = floor.job("ann", "", 9 * HOUR);
        floor.job("ann", ",'walltimeSeconds':60", 60);
        floor.reserve("m", 2 * HOUR, HOUR, "'hosts':['h1'],'maintenance':true");
        assertThat(floor.planner.inTheWayOfReservations(floor.now)).isEqualTo(Map.of("m", List.of(vm, endless)));
        floor.pass(HOUR);
        assertThat(floor.evacuated).isEmpty();
        floor.pass(HOUR / 2 + 1);
        assertThat(floor.evacuated).containsExactly(vm);
        assertThat(floor.why(floor.vm(1))).isEqualTo("h1 is kept for the maintenance m from 1970-01-01T02:00:00Z");
    }

    @Test
    void aCoursesCpusAreKeptEachWeekAndTheRestOfTheHostIsNot() {
        Floor floor = new Floor(1, 8)
                .account("{'name':'course'}")
                .account("{'name':'lab'}")
                .reserve("c", HOUR, HOUR, "'cpus':6,'accounts':['course'],'repeat':'weekly'");
        for (long week = 0; week < 2; week++) {
            long began = floor.now / 1000;
            String twoHours = ",'account':'lab','cpus':2,'walltimeSeconds':7200";
            Workload beside = floor.job("bob", twoHours, 7200);
            Workload kept = floor.job("bob", twoHours, 10);
            Workload before = floor.job("cy", ",'account':'lab','cpus':6,'walltimeSeconds':600", 600);
            floor.pass(HOUR);
            assertThat(floor.why(kept)).startsWith("h1 has CPUs kept for the reservation c until");
            Workload student = floor.job("ann", ",'account':'course','cpus':6,'walltimeSeconds':600", 600);
            floor.pass(HOUR);
            assertThat(Stream.of(beside, before, student, kept).map(work -> floor.startOf(work) - began))
                    .containsExactly(0L, 0L, HOUR, 2 * HOUR);
            floor.pass(7 * 24 * HOUR - 2 * HOUR);
        }
    }

    @Test
    void twoReservationsNeverHaveTheSameCpusAtOnce() {
        Floor floor = new Floor(2, 4)
                .reserve("a", HOUR, HOUR, "'cpus':3,'users':['ann'],'repeat':'daily'")
                .reserve("b", 49 * HOUR, HOUR, "'cpus':5,'users':['bob']");
        assertThat(floor.rules().reservations().get("b").cpusByHost())
                .isEqualTo(Map.of("h1", new Cpus(1000), "h2", new Cpus(4000)));
        assertThatThrownBy(() -> floor.reserve("c", 49 * HOUR, 1, "'cpus':1,'users':['cy']"))
                .hasMessageContaining("only 0 CPUs");
        assertThatThrownBy(() -> floor.reserve("c", 25 * HOUR, 1, "'hosts':['h1'],'users':['cy'],'repeat':'weekly'"))
                .hasMessageContaining("The reservation a has some of those hosts");
        floor.reserve("c", 2 * HOUR, HOUR, "'allHosts':true,'users':['cy'],'repeat':'weekly'");
        assertThat(floor.hostOf(floor.job("cy", "", 1))).isEmpty();
    }

    @Test
    void aRepeatKeepsItsTimeOfDayAcrossAChangeOfClocks() {
        ReservationSpec spec = Given.read(
                        "{'name':'c','start':'2030-03-25T09:00:00Z','durationSeconds':7200,'allHosts':true,'maintenance':true,'repeat':'weekly','timeZone':'Europe/Oslo'}",
                        ReservationSpec.class)
                .checked();
        assertThat(Stream.of(
                                "2030-01-01T00:00:00Z",
                                "2030-03-25T10:59:59Z",
                                "2030-03-25T11:00:00Z",
                                "2031-01-01T00:00:00Z")
                        .map(now ->
                                spec.startAsOf(Instant.parse(now)).orElseThrow().toString()))
                .containsExactly(
                        "2030-03-25T09:00:00Z", "2030-03-25T09:00:00Z", "2030-04-01T08:00:00Z", "2031-01-06T09:00:00Z");
    }

    @Test
    void overlapIsWhatAWalkThroughTheHoursFinds() {
        Random random = new Random(5);
        for (int i = 0; i < 300; i++) {
            List<ReservationSpec> pair = Stream.generate(() -> new ReservationSpec(
                            "r",
                            Instant.ofEpochSecond(HOUR * random.nextInt(400)),
                            HOUR * (1 + random.nextInt(8)),
                            null,
                            true,
                            null,
                            true,
                            null,
                            null,
                            Arrays.asList(null, "daily", "weekly").get(random.nextInt(3)),
                            null))
                    .limit(2)
                    .toList();
            boolean walked = LongStream.range(0, 1000)
                    .mapToObj(hour -> Instant.ofEpochSecond(hour * HOUR))
                    .anyMatch(now -> pair.stream()
                            .allMatch(spec -> spec.startAsOf(now)
                                    .filter(start -> !start.isAfter(now))
                                    .isPresent()));
            assertThat(pair.get(0).overlaps(pair.get(1), Instant.EPOCH))
                    .as("%s", pair)
                    .isEqualTo(walked);
        }
    }
}
