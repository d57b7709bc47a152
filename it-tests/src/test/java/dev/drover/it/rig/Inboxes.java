package dev.drover.it.rig;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.subethamail.smtp.helper.SimpleMessageListener;
import org.subethamail.smtp.server.SMTPServer;

/** A webhook, and a real SMTP server that is down until it is started, on loopback. The mail server refuses {@code nobody}. */
public final class Inboxes implements AutoCloseable {
    private static final String SECRET = "shared with the webhook";

    /** Each as its recipient and its subject. */
    public final List<String> mail = new CopyOnWriteArrayList<>();

    /** Those with the right signature. */
    public final List<JsonNode> posts = new CopyOnWriteArrayList<>();

    public final int mailPort = Servers.freePort();

    private final HttpServer webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    private SMTPServer mailServer;

    /** Sets up the servers that are started from now on. */
    public Inboxes(Servers servers) throws IOException {
        webhook.createContext("/hook", exchange -> {
            byte[] body = exchange.getRequestBody().readAllBytes();
            boolean signed = signature(body).equals(exchange.getRequestHeaders().getFirst("Drover-Signature"));
            if (signed) {
                posts.add(Api.parse(new String(body, UTF_8)));
            }
            exchange.sendResponseHeaders(signed ? 204 : 403, -1);
            exchange.close();
        });
        webhook.start();
        servers.serverFlags.addAll(List.of(
                "--smtp-server=127.0.0.1:" + mailPort,
                "--mail-domain=example.org",
                "--mail-operators=ops",
                "--webhook-url=http://127.0.0.1:" + webhook.getAddress().getPort() + "/hook",
                "--webhook-secret-file=" + Files.writeString(servers.client.scratch.resolve("secret"), SECRET + "\n")));
    }

    public void startMailServer() {
        mailServer = SMTPServer.port(mailPort)
                .bindAddress(InetAddress.getLoopbackAddress())
                .hostName("localhost")
                .simpleMessageListener(new SimpleMessageListener() {
                    @Override
                    public boolean accept(String from, String recipient) {
                        return !recipient.startsWith("nobody@");
                    }

                    @Override
                    public void deliver(String from, String recipient, InputStream data) throws IOException {
                        mail.add(recipient + " "
                                + new String(data.readAllBytes(), UTF_8)
                                        .replaceFirst("(?s).*?\nSubject: \\[Drover] (.*?)\r\n.*", "$1"));
                    }
                })
                .build();
        mailServer.start();
    }

    /** Each notice that was posted, once, as its subject and its event. */
    public List<String> posted() {
        return posts.stream()
                .distinct()
                .map(post ->
                        post.get("subject").asText() + " " + post.get("event").asText())
                .toList();
    }

    private static String signature(byte[] body) throws IOException {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(SECRET.getBytes(UTF_8), "HmacSHA256"));
            return "sha256=" + HexFormat.of().formatHex(mac.doFinal(body));
        } catch (GeneralSecurityException e) {
            throw new IOException(e);
        }
    }

    @Override
    public void close() {
        webhook.stop(0);
        if (mailServer != null) {
            mailServer.stop();
        }
    }
}
