package dev.drover.protocol.api.vm;

import org.jspecify.annotations.Nullable;

/**
 * Something that is done to a VM, of which it has one under way at most.
 *
 * @param number rises with each of the VM's operations
 * @param type {@code reboot}, {@code snapshot}, {@code revert}, {@code delete-snapshot}, {@code save-disk}, {@code migrate}, {@code move},
 *     {@code backup} or {@code change-devices}
 * @param subject the snapshot, the image or the host, once that is known
 * @param state {@code running}, {@code succeeded} or {@code failed}
 * @param reason why it failed
 */
public record OperationView(
        long number,
        String type,
        @Nullable String subject,
        String state,
        @Nullable String reason) {}
