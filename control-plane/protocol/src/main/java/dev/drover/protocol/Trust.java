package dev.drover.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/** Whom a client or an agent believes to be a server. */
public final class Trust {
    private Trust() {}

    /** Trusts the authorities in a PEM file, and no others. */
    public static SSLContext only(Path file) {
        return only(read(file), file.toString());
    }

    public static String read(Path file) {
        try {
            return Texts.readStripped(file);
        } catch (IOException e) {
            throw unreadable(file.toString(), e);
        }
    }

    /** The same for PEM text. {@code source} names where it came from, for the refusal. */
    public static SSLContext only(String pem, String source) {
        return context(manager(pem, source));
    }

    public static SSLContext context(X509TrustManager manager) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {manager}, null);
            return context;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JDK has TLS", e);
        }
    }

    public static X509TrustManager manager(String pem, String source) {
        try {
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            for (Certificate authority : CertificateFactory.getInstance("X.509")
                    .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
                store.setCertificateEntry("authority" + store.size(), authority);
            }
            if (store.size() == 0) {
                throw new IOException("it is empty");
            }
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            return (X509TrustManager) trust.getTrustManagers()[0];
        } catch (IOException | GeneralSecurityException e) {
            throw unreadable(source, e);
        }
    }

    private static RefusedException unreadable(String source, Exception fault) {
        return Refusal.invalid(
                        "No certificate can be read from " + source + " (" + fault + ").",
                        "Give a copy of a server's server/ca.pem.")
                .exception();
    }
}
