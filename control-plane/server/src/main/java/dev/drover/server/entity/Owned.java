package dev.drover.server.entity;

/** A job, an array or a VM. */
public interface Owned extends State {
    Payer payer();

    default String owner() {
        return payer().user();
    }
}
