package dev.drover.server.notice;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.notice.Delivery;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.server.entity.State;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Posts each notice as JSON to the operator's URL, signed with the operator's secret. */
final class Webhook implements Channel {
    static final String NAME = "webhook";

    private static final String HMAC = "HmacSHA256";

    private final URI url;
    private final SecretKeySpec key;
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    Webhook(URI url, String secret) {
        this.url = url;
        this.key = new SecretKeySpec(secret.getBytes(UTF_8), HMAC);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public NoticeQueue.Rate rate() {
        return new NoticeQueue.Rate(1, Duration.ZERO);
    }

    @Override
    public List<String> recipients(State about, String event) {
        return List.of(NAME);
    }

    /** No answer drops a notice, since a receiver that is set up wrongly may give any. */
    @Override
    public Delivery send(String recipient, String json)
            throws IOException, InterruptedException, GeneralSecurityException {
        byte[] body = json.getBytes(UTF_8);
        Mac mac = Mac.getInstance(HMAC);
        mac.init(key);
        HttpRequest request = HttpRequest.newBuilder(url)
                .header("Content-Type", "application/json")
                .header("Drover-Signature", "sha256=" + HexFormat.of().formatHex(mac.doFinal(body)))
                .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
        int status =
                client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
        return status / 100 == 2
                ? Delivery.SENT
                : new Delivery(
                        status == 400 || status == 413 || status == 422 || status == 500
                                ? Delivery.Result.DEFERRED
                                : Delivery.Result.CHANNEL_DOWN,
                        "it answered with status " + status);
    }
}
