package dev.drover.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.drover.server.cluster.MessageNames;
import dev.drover.server.entity.Command;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;
import org.junit.jupiter.api.Test;

/** Holds the arrows of docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses DROVER = new ClassFileImporter()
            .importPackages(
                    "dev.drover.protocol",
                    "dev.drover.persistence",
                    "dev.drover.server",
                    "dev.drover.cli",
                    "dev.drover.agent");
    private static final String[] RULES = Stream.of(
                    "entity", "dispatch", "job", "vm", "slot", "host", "lockspace", "policy", "pool", "scheduler")
            .map(name -> "dev.drover.server." + name)
            .toArray(String[]::new);

    @Test
    void rulesKnowNoPekkoNoDatabaseAndNoIo() {
        noClasses()
                .that()
                .resideInAnyPackage(RULES)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.pekko..",
                        "java.sql..",
                        "org.jdbi..",
                        "java.io..",
                        "java.nio..",
                        "java.net..",
                        "java.util.concurrent..",
                        "org.slf4j..",
                        "dev.drover.persistence..")
                .check(DROVER);
    }

    @Test
    void rulesReadNoClock() {
        noClasses()
                .that()
                .resideInAnyPackage(RULES)
                .should()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(DROVER);
    }

    @Test
    void onlyTheServerKnowsPekkoOrTheDatabase() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.drover.protocol..", "dev.drover.cli..", "dev.drover.agent..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.apache.pekko..", "java.sql..", "dev.drover.server..", "dev.drover.persistence..")
                .check(DROVER);
    }

    @Test
    void nothingOnAnActorsThreadBlocks() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "dev.drover.server.cluster",
                        "dev.drover.server.runtime",
                        "dev.drover.server.agentlink",
                        "dev.drover.server.scheduler..",
                        "dev.drover.server.api..")
                .should()
                .callMethod(CompletableFuture.class, "join")
                .orShould()
                .callMethod(CompletableFuture.class, "get")
                .orShould()
                .callMethod(Thread.class, "sleep", long.class)
                .check(DROVER);
    }

    /** A cluster of one sends nothing over the wire, so nothing else would notice. */
    @Test
    void everyCommandHasANameToTravelUnder() {
        assertThat(DROVER.stream()
                        .filter(type -> type.isRecord() && type.isAssignableTo(Command.class))
                        .<Class<?>>map(type -> type.reflect()))
                .filteredOn(type -> type != Command.Alarm.class)
                .isSubsetOf(MessageNames.ALL.values());
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.drover.(**)").should().beFreeOfCycles().check(DROVER);
    }

    @Test
    void everyPackageIsNullMarked() {
        classes()
                .that()
                .haveSimpleName("package-info")
                .should()
                .beAnnotatedWith(NullMarked.class)
                .check(DROVER);
        assertThat(DROVER).allMatch(type -> DROVER.contain(type.getPackageName() + ".package-info"));
    }
}
