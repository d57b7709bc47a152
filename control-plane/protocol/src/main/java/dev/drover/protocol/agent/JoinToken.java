package dev.drover.protocol.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.drover.protocol.Refusal;
import dev.drover.protocol.RefusedException;
import dev.drover.protocol.Texts;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that a host needs in order to join, as one word that a shell takes unquoted.
 *
 * @param host the name to join under, if the invitation has one
 * @param authorities the only certificates to trust, each in base64
 */
public record JoinToken(
        String clusterId, @Nullable String host, List<String> servers, List<String> authorities, String secret) {
    public static final String VARIABLE = "DROVER_JOIN_TOKEN";

    /** The secret has a fixed length and comes last, so that a token which was cut short is known for that. */
    private static final Pattern FORM =
            Pattern.compile("drj_([\\w-]+)\\.([\\w-]*)\\.([\\w-]+)\\.([\\w,-]*)\\.(drv_[\\w-]{43})");

    /** Takes no notice of the line breaks and the byte order mark that a terminal or an editor may have added. */
    public static JoinToken parse(String text) {
        Matcher parts = FORM.matcher(Texts.withoutMark(text.replaceAll("\\s", "")));
        try {
            if (parts.matches()) {
                return new JoinToken(
                        parts.group(1),
                        parts.group(2).isEmpty() ? null : new String(unpacked(parts.group(2)), UTF_8),
                        split(new String(unpacked(parts.group(3)), UTF_8)).toList(),
                        split(parts.group(4))
                                .map(part -> Base64.getEncoder().encodeToString(unpacked(part)))
                                .toList(),
                        parts.group(5));
            }
        } catch (IllegalArgumentException notBase64) {
            throw damaged();
        }
        throw damaged();
    }

    public String text() {
        return "drj_"
                + String.join(
                        ".",
                        clusterId,
                        packed(requireNonNullElse(host, "").getBytes(UTF_8)),
                        packed(String.join(",", servers).getBytes(UTF_8)),
                        authorities.stream()
                                .map(authority -> packed(Base64.getDecoder().decode(authority)))
                                .collect(Collectors.joining(",")),
                        secret);
    }

    public @Nullable String authoritiesPem() {
        return authorities.isEmpty() ? null : pem(authorities);
    }

    /** Of certificates in base64. */
    public static String pem(Collection<String> authorities) {
        return authorities.stream()
                .map(authority -> "-----BEGIN CERTIFICATE-----\n" + authority + "\n-----END CERTIFICATE-----\n")
                .collect(Collectors.joining());
    }

    @Override
    public String toString() {
        return "a join token for " + servers;
    }

    private static Stream<String> split(String list) {
        return Stream.of(list.split(",", -1)).filter(part -> !part.isEmpty());
    }

    private static String packed(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }

    private static byte[] unpacked(String text) {
        return Base64.getUrlDecoder().decode(text);
    }

    private static RefusedException damaged() {
        return Refusal.invalid(
                        "The join token is damaged, or is not one.",
                        "Copy all of it, from drj_ on, as drover host invite printed it.")
                .exception();
    }
}
