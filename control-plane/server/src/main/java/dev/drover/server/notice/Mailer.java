package dev.drover.server.notice;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.drover.persistence.notice.Delivery;
import dev.drover.persistence.notice.NoticeQueue;
import dev.drover.protocol.Json;
import dev.drover.server.entity.Owned;
import dev.drover.server.entity.State;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Session;
import jakarta.mail.Transport;
import jakarta.mail.internet.AddressException;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeMessage;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Properties;
import org.eclipse.angus.mail.smtp.SMTPAddressFailedException;
import org.eclipse.angus.mail.smtp.SMTPSendFailedException;
import org.jspecify.annotations.Nullable;

/** Hands each notice to the site's mail server. */
final class Mailer implements Channel {
    static final String NAME = "mail";

    private static final NoticeQueue.Rate RATE = new NoticeQueue.Rate(200, Duration.ofSeconds(6));

    private final Smtp smtp;
    private final String domain;
    private final String from;
    private final List<String> operators;
    private final Session session;

    enum Tls {
        AUTO,
        STARTTLS,
        IMPLICIT,
        OFF
    }

    record Smtp(
            String host,
            int port,
            Tls tls,
            @Nullable String user,
            @Nullable String password) {
        @Override
        public String toString() {
            return host + ":" + port;
        }
    }

    Mailer(Smtp smtp, String domain, String from, List<String> operators) {
        this.smtp = smtp;
        this.domain = domain.toLowerCase(Locale.ROOT);
        this.from = address(from);
        this.operators = operators.stream().map(this::address).toList();
        boolean mustUpgrade = smtp.tls() == Tls.STARTTLS || (smtp.tls() == Tls.AUTO && smtp.user() != null);
        Properties properties = new Properties();
        properties.put("mail.smtp.ssl.enable", smtp.tls() == Tls.IMPLICIT);
        properties.put("mail.smtp.starttls.enable", mustUpgrade || smtp.tls() == Tls.AUTO);
        properties.put("mail.smtp.starttls.required", mustUpgrade);
        properties.put("mail.smtp.ssl.checkserveridentity", true);
        // Only such a socket is closed by an interrupt.
        properties.put("mail.smtp.usesocketchannels", true);
        properties.put("mail.smtp.quitwait", false);
        session = Session.getInstance(properties);
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public NoticeQueue.Rate rate() {
        return RATE;
    }

    @Override
    public List<String> recipients(State about, String event) {
        List<String> all = new ArrayList<>(NoticeRules.isForOperators(about, event) ? operators : List.of());
        if (NoticeRules.isAsked(about, event)) {
            List<String> named = requireNonNull(NoticeRules.asked(about)).mail();
            all.addAll(named == null || named.isEmpty() ? List.of(String.valueOf(((Owned) about).owner())) : named);
        }
        return all.stream().map(this::address).distinct().toList();
    }

    private String address(String name) {
        return name.contains("@") ? name : name + "@" + domain;
    }

    @Override
    public Delivery send(String recipient, String json) throws MessagingException {
        MimeMessage message;
        try {
            message = message(recipient, Json.read(json, Notice.class));
        } catch (AddressException e) {
            return new Delivery(Delivery.Result.REFUSED, recipient + " is no mail address");
        }
        Transport transport = session.getTransport("smtp");
        try {
            transport.connect(smtp.host(), smtp.port(), smtp.user(), smtp.password());
            transport.sendMessage(message, message.getAllRecipients());
            return Delivery.SENT;
        } catch (MessagingException e) {
            if (e.getNextException() instanceof SMTPAddressFailedException refusal) {
                return refused(recipient, refusal.getReturnCode(), refusal);
            } else if (e instanceof SMTPSendFailedException refusal && ".".equals(refusal.getCommand())) {
                return refused(recipient, refusal.getReturnCode(), refusal);
            }
            throw e;
        } finally {
            hangUp(transport);
        }
    }

    /** With 421 the mail server is closing, and with 530 it wants a login or TLS. Neither is the fault of this notice. */
    private static Delivery refused(String recipient, int code, MessagingException refusal) throws MessagingException {
        if (code < 400 || code == 421 || code == 530) {
            throw refusal;
        }
        return new Delivery(
                code >= 500 ? Delivery.Result.REFUSED : Delivery.Result.DEFERRED,
                "for " + recipient + " the mail server answered " + refusal.getMessage());
    }

    @SuppressWarnings("EmptyCatch")
    private static void hangUp(Transport transport) {
        try {
            transport.close();
        } catch (MessagingException e) {
            // What the mail server has accepted stays accepted.
        }
    }

    private MimeMessage message(String recipient, Notice notice) throws MessagingException {
        MimeMessage message = new MimeMessage(session) {
            @Override
            protected void updateMessageID() throws MessagingException {
                // The same for a repeat, which a mailbox can therefore drop.
                setHeader(
                        "Message-ID",
                        "<" + notice.id() + "." + Integer.toHexString(recipient.hashCode()) + "@" + domain + ">");
            }
        };
        message.setFrom(new InternetAddress(from, true));
        message.setRecipient(Message.RecipientType.TO, new InternetAddress(recipient, true));
        message.setSubject(MailText.subject(notice), UTF_8.name());
        message.setHeader(
                "Date",
                DateTimeFormatter.RFC_1123_DATE_TIME
                        .format(notice.at().atOffset(ZoneOffset.UTC))
                        .replace("GMT", "+0000"));
        message.setHeader("Auto-Submitted", "auto-generated");
        message.setText(MailText.body(notice, operators.contains(recipient) || isInDomain(recipient)), UTF_8.name());
        message.saveChanges();
        return message;
    }

    private boolean isInDomain(String address) {
        String lower = address.toLowerCase(Locale.ROOT);
        return lower.endsWith("@" + domain) || lower.endsWith("." + domain);
    }
}
