package dev.drover.server.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.drover.persistence.CannotStartException;
import dev.drover.persistence.ClusterRecord;
import dev.drover.protocol.Texts;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigInteger;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.Date;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.security.auth.x500.X500Principal;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.bouncycastle.util.IPAddress;

/** A private key and its chain of certificates. */
public record Identity(PrivateKey key, List<X509Certificate> chain) {

    /** What Drover signs never expires: it is pinned, and a date would only be a way for the cluster to fall apart. */
    private static final Instant NEVER = Instant.parse("9999-12-31T23:59:59Z");

    public static ClusterRecord.Credential selfSigned(String name) {
        return surely(() -> {
            KeyPair pair = newKeys();
            X500Principal subject = new X500Principal("CN=" + name);
            X509v3CertificateBuilder certificate = certificate(subject, subject, pair.getPublic(), pair.getPublic())
                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                    .addExtension(
                            Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign | KeyUsage.digitalSignature));
            Base64.Encoder base64 = Base64.getEncoder();
            return new ClusterRecord.Credential(
                    base64.encodeToString(pair.getPrivate().getEncoded()),
                    base64.encodeToString(sign(certificate, pair.getPrivate())));
        });
    }

    public static Identity of(ClusterRecord.Credential credential) {
        Base64.Decoder base64 = Base64.getDecoder();
        return surely(() -> new Identity(
                KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(base64.decode(credential.key()))),
                certificates(base64.decode(credential.certificate()))));
    }

    /** A site's own, from PEM files. The key must not be encrypted. */
    public static Identity read(Path certificates, Path keyFile) {
        try (PEMParser pem = new PEMParser(new StringReader(Texts.readStripped(keyFile)))) {
            List<X509Certificate> chain =
                    certificates(Texts.readStripped(certificates).getBytes(UTF_8));
            for (Object part = pem.readObject(); part != null && !chain.isEmpty(); part = pem.readObject()) {
                if (part instanceof PEMKeyPair || part instanceof PrivateKeyInfo) {
                    return new Identity(
                            new JcaPEMKeyConverter()
                                    .getPrivateKey(
                                            part instanceof PEMKeyPair pair
                                                    ? pair.getPrivateKeyInfo()
                                                    : (PrivateKeyInfo) part),
                            chain);
                }
            }
            throw new IOException("there is no certificate, or no unencrypted key");
        } catch (IOException | GeneralSecurityException e) {
            throw new CannotStartException(
                    "The certificate " + certificates + " or its key " + keyFile + " cannot be read (" + e + ").",
                    "Give both as PEM, the key unencrypted.");
        }
    }

    /** Its successor's certificate as signed by this authority, in base64. Whoever trusts this one can then trust that one. */
    public String endorse(Identity successor) {
        return surely(() -> {
            X509Certificate own = chain.get(0);
            X509Certificate next = successor.chain.get(0);
            return Base64.getEncoder()
                    .encodeToString(sign(
                            certificate(
                                            own.getSubjectX500Principal(),
                                            next.getSubjectX500Principal(),
                                            own.getPublicKey(),
                                            next.getPublicKey())
                                    .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
                                    .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)),
                            key));
        });
    }

    /** A new identity for a server at this name or IP address, signed by this one and sent with its endorsements. */
    public Identity issue(String address, List<String> endorsements) {
        return surely(() -> {
            KeyPair pair = newKeys();
            X509Certificate authority = chain.get(0);
            GeneralName name =
                    new GeneralName(IPAddress.isValid(address) ? GeneralName.iPAddress : GeneralName.dNSName, address);
            X509v3CertificateBuilder certificate = certificate(
                            authority.getSubjectX500Principal(),
                            new X500Principal("CN=Drover API"),
                            authority.getPublicKey(),
                            pair.getPublic())
                    .addExtension(
                            Extension.subjectAlternativeName,
                            false,
                            new GeneralNames(
                                    address.matches("127\\.0\\.0\\.1|localhost")
                                            ? new GeneralName[] {
                                                new GeneralName(GeneralName.iPAddress, "127.0.0.1"),
                                                new GeneralName(GeneralName.dNSName, "localhost")
                                            }
                                            : new GeneralName[] {name}));
            List<X509Certificate> sent = new ArrayList<>(certificates(sign(certificate, key)));
            for (String endorsement : endorsements) {
                sent.addAll(certificates(Base64.getDecoder().decode(endorsement)));
            }
            return new Identity(pair.getPrivate(), sent);
        });
    }

    /** Proves this identity, and trusts only its own certificate. */
    public SSLContext context() {
        return surely(() -> {
            KeyStore store = KeyStore.getInstance("JKS");
            store.load(null, null);
            store.setKeyEntry("own", key, new char[0], chain.toArray(Certificate[]::new));
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, new char[0]);
            TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            trust.init(store);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
            return context;
        });
    }

    /** The last certificate of the chain, in base64: as near to its signer as the chain goes. */
    public String anchor() {
        return surely(() ->
                Base64.getEncoder().encodeToString(chain.get(chain.size() - 1).getEncoded()));
    }

    /** Whether the anchor is an authority, and so may outlast a renewal of the first certificate. */
    public boolean endsInAuthority() {
        return chain.get(chain.size() - 1).getBasicConstraints() >= 0;
    }

    public X509Certificate firstToExpire() {
        return Collections.min(chain, Comparator.comparing(X509Certificate::getNotAfter));
    }

    public String certificatePem() {
        return surely(() -> "-----BEGIN CERTIFICATE-----\n"
                + Base64.getMimeEncoder(64, new byte[] {'\n'})
                        .encodeToString(chain.get(0).getEncoded()) + "\n-----END CERTIFICATE-----\n");
    }

    @Override
    public String toString() {
        return chain.get(0).getSubjectX500Principal().getName();
    }

    private static KeyPair newKeys() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(256);
        return generator.generateKeyPair();
    }

    private static X509v3CertificateBuilder certificate(
            X500Principal issuer, X500Principal subject, PublicKey issuerKey, PublicKey subjectKey)
            throws GeneralSecurityException, IOException {
        JcaX509ExtensionUtils identifiers = new JcaX509ExtensionUtils();
        return new JcaX509v3CertificateBuilder(
                        issuer,
                        new BigInteger(127, new SecureRandom()),
                        Date.from(Instant.EPOCH),
                        Date.from(NEVER),
                        subject,
                        subjectKey)
                .addExtension(Extension.subjectKeyIdentifier, false, identifiers.createSubjectKeyIdentifier(subjectKey))
                .addExtension(
                        Extension.authorityKeyIdentifier, false, identifiers.createAuthorityKeyIdentifier(issuerKey));
    }

    private static byte[] sign(X509v3CertificateBuilder certificate, PrivateKey signer)
            throws OperatorCreationException, IOException {
        return certificate
                .build(new JcaContentSignerBuilder("SHA256withECDSA").build(signer))
                .getEncoded();
    }

    private static List<X509Certificate> certificates(byte[] encoded) throws GeneralSecurityException {
        return CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(encoded)).stream()
                .map(X509Certificate.class::cast)
                .toList();
    }

    private interface Step<T> {
        T take() throws GeneralSecurityException, OperatorCreationException, IOException;
    }

    /** For steps on Drover's own keys, which fail only if the JDK is broken. */
    private static <T> T surely(Step<T> step) {
        try {
            return step.take();
        } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
            throw new IllegalStateException("a key cannot be made or loaded", e);
        }
    }
}
