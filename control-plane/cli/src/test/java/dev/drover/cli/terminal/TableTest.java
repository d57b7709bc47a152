package dev.drover.cli.terminal;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TableTest {
@Test void aUsersTextStaysTextInASpreadsheet() {
 assertThat(new Table().row("=cmd()", "a,\"b\"", null, "-1.5", "@x").csv()).isEqualTo("'=cmd(),\"a,\"\"b\"\"\",,-1.5,'@x\r\n"); }
}