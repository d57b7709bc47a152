package dev.drover.server.entity;

/** A command on its way to an actor. */
public record Mail(Address to, Command command) {}
