package dev.drover.it.rig;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;

/** What a command did. */
public record Result(int status, String out, String err) {

    /** Its output, which it must have exited 0 with. */
    public String ok() {
        assertThat(status).as("exit status, with stderr:%n%s", err).isZero();
        return out;
    }

    public JsonNode json() {
        return Api.parse(ok());
    }
}
