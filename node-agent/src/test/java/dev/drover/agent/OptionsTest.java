package dev.drover.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.drover.agent.host.Gpus;
import dev.drover.protocol.RefusedException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import picocli.CommandLine;

class OptionsTest {

    @ParameterizedTest
    @CsvSource({
        "--server, localhost:7420, not an HTTP URL",
        "--name, a/b, not allowed",
        "--cpus, -1, negative",
        "--socket, agent.sock, not the absolute path",
        "--ca-file, /no/such/file, No certificate",
        "--memory, 512, no unit",
        "--gpus, -1, out of range",
        "--resource, fpga, not NAME=N",
        "--resource, fpga=-1, has no count",
        "--resource, cpus=4, cannot be named",
        "--resource, gpu=4, names no type",
        "--resource, scratch=500, no unit",
        "--resource, gpu:t4=2G, out of range",
        "--gpu-devices, /etc/passwd, not a character device",
        "--apptainer, /etc/passwd, not a program",
        "--health-interval, 0s, out of range",
        "--scratch-dir, /no/such/place, not a directory",
        "--max-processes, 0, out of range",
        "--keep-logs, 7, no unit",
        "--console-devices, tty1, not absolute",
        "--prologue, /no/such/program, --prologue /no/such/program is not a file",
        "--epilogue, /etc/passwd, --epilogue /etc/passwd is not executable",
        "--hook-timeout, 0s, out of range",
        "--hook-timeout, soon, not a duration",
        "--datastore, /mnt, not NAME=PATH",
        "--datastore, local=/mnt, cannot be named local",
        "--datastore, nfs=mnt, not absolute",
        "--datastore, 'nfs=/mnt,fast', unknown option",
        "--cpu-overcommit, NaN, out of range",
        "--vm-starts, 0, out of range",
        "--migration-ports, 9-8, out of range",
        "--migration-address, 0.0.0.0, not an address",
        "--watchdog, /etc/passwd, --watchdog /etc/passwd is not a device",
        "--tmp-dir, /no/such/place, not a directory"
    })
    void aBadFlagIsRefusedWithItsCause(String flag, String value, String cause) {
        Options options = new Options();
        new CommandLine(options)
                .setOverwrittenOptionsAllowed(true)
                .parseArgs("--data-dir=d", "--server=http://127.0.0.1:1", "--name=n1", flag + "=" + value);

        assertThatThrownBy(options::check).isInstanceOf(RefusedException.class).hasMessageContaining(cause);
    }

    @Test
    void resourcesAreCountsOrSizesAndTypesNumberTheGpusInTheirOrder() throws IOException {
        ResourceOptions options = new ResourceOptions();
        new CommandLine(options)
                .parseArgs("--resource=gpu:T4=1", "--resource=fpga=2", "--resource=gpu:a100=2", "--resource=nvme=1K");

        assertThat(options.counts(Path.of("/")))
                .isEqualTo(Map.of("fpga", 2L, "nvme", 1024L, "scratch", new File("/").getTotalSpace()));
        assertThat(options.gpus().cards().all()).extracting(Gpus.Card::type).startsWith("t4", "a100", "a100");
        assertThat(options.gpus().cards().counts()).isEqualTo(Map.of("gpus", 3L, "gpu:t4", 1L, "gpu:a100", 2L));
    }
}
