package dev.drover.server.api.http;

import dev.drover.server.auth.Caller;
import java.util.HashMap;
import java.util.Map;

/** A bounded stock, of which no caller gets more than they leave for all the others. So some who stall keep nobody else out. */
public final class FairLimiter {
    private final Map<Caller, Integer> held = new HashMap<>();
    private int left;

    public FairLimiter(int stock) {
        left = stock;
    }

    public synchronized boolean take(Caller caller, int amount) {
        if (held.getOrDefault(caller, 0) + amount > left - amount) {
            return false;
        }
        held.merge(caller, amount, Integer::sum);
        left -= amount;
        return true;
    }

    public synchronized void giveBack(Caller caller, int amount) {
        held.computeIfPresent(caller, (same, had) -> had == amount ? null : had - amount);
        left += amount;
    }
}
