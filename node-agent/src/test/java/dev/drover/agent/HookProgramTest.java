package dev.drover.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HookProgramTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"#!/bin/sh\r\ntrue\r\n", "\uFEFF#!/bin/sh\ntrue\n"})
    void aScriptSavedOnWindowsIsRefused(String text) throws IOException {
        Path program = program(text);

        assertThatThrownBy(() -> HookProgram.checked("--prologue", program)).hasMessageContaining("CRLF");
    }

    @ParameterizedTest
    @CsvSource({"bin/hook, mode, 0775", "bin/hook, mode, 01757", "bin/hook, uid, 1", "bin, mode, 0777", "bin, uid, 1"})
    void rootRunsNothingThatAnotherUserCouldChange(String part, String attribute, String value) throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "needs root");
        Path program = program("#!/bin/sh\n");
        Path link = Files.createSymbolicLink(directory.resolve("link"), program);
        assertThat(HookProgram.checked("--prologue", link)).isEqualTo(program.toRealPath());

        Files.setAttribute(directory.resolve(part), "unix:" + attribute, Integer.decode(value));

        assertThatThrownBy(() -> HookProgram.checked("--prologue", link))
                .hasMessageContaining(
                        "another user could write " + directory.resolve(part).toRealPath() + ".");
    }

    private Path program(String text) throws IOException {
        Path bin = Files.setAttribute(Files.createDirectory(directory.resolve("bin")), "unix:mode", 0755);
        return Files.setAttribute(Files.writeString(bin.resolve("hook"), text), "unix:mode", 0755);
    }
}
