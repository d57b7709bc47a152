package dev.drover.server.notice;

import static dev.drover.persistence.notice.Delivery.Result.CHANNEL_DOWN;
import static dev.drover.persistence.notice.Delivery.Result.DEFERRED;
import static dev.drover.persistence.notice.Delivery.Result.REFUSED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.drover.persistence.notice.Delivery;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.protocol.Json;
import dev.drover.server.Given;
import dev.drover.server.auth.Identity;
import jakarta.mail.MessagingException;
import jakarta.mail.internet.MimeMessage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.subethamail.smtp.MessageHandler;
import org.subethamail.smtp.RejectException;
import org.subethamail.smtp.auth.EasyAuthenticationHandlerFactory;
import org.subethamail.smtp.auth.LoginFailedException;
import org.subethamail.smtp.server.SMTPServer;

/** Against a real SMTP server on loopback, which answers {@code rcpt550@} with 550, and likewise for {@code data}. */
class MailerTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();
    private static final Identity AUTHORITY = Identity.of(Identity.selfSigned("test"));

    private final List<byte[]> received = new CopyOnWriteArrayList<>();
    private final List<String> passwords = new CopyOnWriteArrayList<>();
    private SSLContext usualTrust;
    private SMTPServer server;

    private final class Handler implements MessageHandler {
        private String recipient;

        @Override
        public void from(String from) throws RejectException {
            reject("from", from);
        }

        @Override
        public void recipient(String address) throws RejectException {
            recipient = address;
            reject("rcpt", address);
        }

        @Override
        public String data(InputStream data) throws IOException, RejectException {
            byte[] message = data.readAllBytes();
            reject("data", recipient);
            received.add(message);
            return null;
        }

        @Override
        public void done() {}

        private void reject(String step, String address) throws RejectException {
            if (address.startsWith(step)) {
                throw new RejectException(Integer.parseInt(address.substring(4, 7)), "not here");
            }
        }
    }

    @BeforeEach
    void rememberTrust() throws GeneralSecurityException {
        usualTrust = SSLContext.getDefault();
    }

    @AfterEach
    void stop() {
        SSLContext.setDefault(usualTrust);
        if (server != null) {
            server.stop();
        }
    }

    private void serve(UnaryOperator<SMTPServer.Builder> more) {
        if (server != null) {
            server.stop();
        }
        server = more.apply(SMTPServer.port(0)
                        .bindAddress(LOOPBACK)
                        .hostName("localhost")
                        .messageHandlerFactory(context -> new Handler())
                        .showAuthCapabilitiesBeforeSTARTTLS(true)
                        .authenticationHandlerFactory(
                                new EasyAuthenticationHandlerFactory((user, password, context) -> {
                                    passwords.add(password);
                                    if (!password.equals("right")) {
                                        throw new LoginFailedException();
                                    }
                                })))
                .build();
        server.start();
    }

    private static Mailer mailer(int port, Mailer.Tls tls, String password, String from) {
        return new Mailer(
                new Mailer.Smtp(LOOPBACK.getHostAddress(), port, tls, password == null ? null : "drover", password),
                "example.org",
                from,
                List.of());
    }

    private static Delivery send(Channel channel, String to, String name, Duration patience)
            throws InterruptedException {
        Notice notice = new Notice(
                "n1", "fail", Given.NOON, "job", "41", name, "ann", "failed", "h", "no such file: /secret", 127, null);
        return NoticeSender.send(channel, new NoticeQueue.Item("ann", to, Json.write(notice)), patience);
    }

    private Delivery send(String to, String name) throws InterruptedException {
        return send(
                mailer(server.getPortAllocated(), Mailer.Tls.AUTO, null, "drover"), to, name, Duration.ofMinutes(1));
    }

    private Delivery send(Mailer.Tls tls, String password) throws InterruptedException {
        return send(
                mailer(server.getPortAllocated(), tls, password, "drover"),
                "ann@example.org",
                null,
                Duration.ofMinutes(1));
    }

    private MimeMessage message(int index) throws MessagingException {
        return new MimeMessage(null, new ByteArrayInputStream(received.get(index)));
    }

    @Test
    void aNameStaysTextAndAnOutsiderGetsNoReason() throws Exception {
        serve(plain -> plain);
        assertThat(send("ann@lab.example.org", "größe\r\nBcc: eve@example.com")).isEqualTo(Delivery.SENT);
        assertThat(message(0).getSubject()).isEqualTo("[Drover] Job 41 (größe  Bcc: eve@example.com) failed");
        assertThat(message(0).getHeader("Bcc")).isNull();
        assertThat(message(0).getSentDate().toInstant()).isEqualTo(Given.NOON);
        assertThat((String) message(0).getContent()).contains("Exit code: 127", "/secret", "drover job show 41");

        send("ann@notexample.org", "=?utf-8?q?hidden?=");
        assertThat(message(1).getSubject()).contains("utf-8?q?hidden");
        assertThat((String) message(1).getContent()).contains("Exit code: 127").doesNotContain("/secret");

        send("ann@notexample.org", null);
        assertThat(message(2).getMessageID())
                .isEqualTo(message(1).getMessageID())
                .isNotEqualTo(message(0).getMessageID());
    }

    @Test
    void onlyALastingRefusalOfTheNoticeItselfDropsIt() throws InterruptedException {
        serve(plain -> plain);
        Map<String, Delivery.Result> expected = Map.of(
                "rcpt550",
                REFUSED,
                "data554",
                REFUSED,
                "a..b",
                REFUSED,
                "rcpt450",
                DEFERRED,
                "data451",
                DEFERRED,
                "rcpt421",
                CHANNEL_DOWN,
                "rcpt530",
                CHANNEL_DOWN);
        for (Map.Entry<String, Delivery.Result> one : expected.entrySet()) {
            assertThat(send(one.getKey() + "@example.org", null).result())
                    .as(one.getKey())
                    .isEqualTo(one.getValue());
        }
        assertThat(send(
                                mailer(server.getPortAllocated(), Mailer.Tls.AUTO, null, "from550"),
                                "ann@example.org",
                                null,
                                Duration.ofMinutes(1))
                        .result())
                .isEqualTo(CHANNEL_DOWN);
        assertThat(received).isEmpty();
    }

    @Test
    void aPasswordGoesOnlyToAServerThatHasProvedItsName() throws InterruptedException {
        serve(plain -> plain);
        assertThat(send(Mailer.Tls.AUTO, "right").why()).contains("STARTTLS is required");

        SSLContext right = AUTHORITY.issue(LOOPBACK.getHostAddress(), List.of()).context();
        serve(tls -> tls.enableTLS().startTlsSocketFactory(right, false));
        assertThat(send(Mailer.Tls.AUTO, null).why()).contains("TLS");
        assertThat(send(Mailer.Tls.OFF, null)).isEqualTo(Delivery.SENT);

        SSLContext misnamed = AUTHORITY.issue("other.example.org", List.of()).context();
        SSLContext.setDefault(misnamed);
        serve(tls -> tls.enableTLS().startTlsSocketFactory(misnamed, false));
        assertThat(send(Mailer.Tls.AUTO, "right").why()).contains("TLS");
        assertThat(passwords).isEmpty();

        SSLContext.setDefault(right);
        serve(tls -> tls.requireTLS().requireAuth().startTlsSocketFactory(right, false));
        assertThat(send(Mailer.Tls.AUTO, "wrong").result()).isEqualTo(CHANNEL_DOWN);
        assertThat(send(Mailer.Tls.AUTO, "right")).isEqualTo(Delivery.SENT);
        serve(tls -> tls.requireAuth().serverSocketFactory(right.getServerSocketFactory()));
        assertThat(send(Mailer.Tls.IMPLICIT, "right")).isEqualTo(Delivery.SENT);
    }

    @Test
    void aPeerThatHangsIsHungUpOn() throws Exception {
        try (ServerSocket silent = new ServerSocket(0, 5, LOOPBACK)) {
            silent.setSoTimeout(60_000);
            for (Channel channel : List.of(
                    mailer(silent.getLocalPort(), Mailer.Tls.AUTO, null, "drover"),
                    new Webhook(URI.create("http://127.0.0.1:" + silent.getLocalPort()), "secret"))) {
                CompletableFuture<Void> hungUp = CompletableFuture.runAsync(() -> {
                    try (Socket peer = silent.accept()) {
                        peer.getInputStream().readAllBytes();
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
                // A slow machine may reach the deadline before it has dialled.
                for (int tries = 0; tries < 10 && !hungUp.isDone(); tries++) {
                    assertThat(send(channel, "ann@example.org", null, Duration.ofSeconds(1))
                                    .why())
                            .isEqualTo("it did not answer within 1s");
                    hungUp.copy().completeOnTimeout(null, 2, TimeUnit.SECONDS).join();
                }
                assertThat(hungUp).as(channel.name()).isCompleted();
            }
        }
    }
}
