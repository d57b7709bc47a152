package dev.drover.protocol.api;

import dev.drover.protocol.Refusal;

/** A refusal as RFC 9457 lays it out. */
public record Problem(String type, String title, int status, Refusal.Code code, String detail) {}
