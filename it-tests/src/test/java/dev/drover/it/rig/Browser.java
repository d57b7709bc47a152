package dev.drover.it.rig;

import static dev.drover.it.rig.Site.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.options.ColorScheme;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** One tab of the machine's Chromium, with a new profile. It can reach only loopback. */
public final class Browser implements AutoCloseable {
    /** Uncaught exceptions, and what the content security policy blocked. */
    public final List<String> faults = new ArrayList<>();

    /** The address of each request that pages have made. */
    public final List<String> requests = new ArrayList<>();

    public final Page page;

    private final Playwright playwright = Playwright.create(new Playwright.CreateOptions()
            .setEnv(Map.of(
                    "PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD",
                    "1",
                    "PLAYWRIGHT_NODEJS_PATH",
                    onPath("node").toString())));

    public Browser() {
        // Each test's cluster has an authority of its own.
        page = playwright
                .chromium()
                .launch(new BrowserType.LaunchOptions()
                        .setExecutablePath(onPath(System.getProperty("drover.chromium", "chromium")))
                        .setArgs(List.of(
                                "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")))
                .newPage(new com.microsoft.playwright.Browser.NewPageOptions()
                        .setIgnoreHTTPSErrors(true)
                        .setViewportSize(1440, 900));
        page.setDefaultTimeout((double) Site.PATIENCE.toMillis());
        page.onPageError(faults::add);
        page.onRequest(request -> requests.add(request.url()));
        page.onConsoleMessage(message -> {
            if (message.text().contains("Content Security Policy")) {
                faults.add(message.text());
            }
        });
    }

    private static Path onPath(String program) {
        return Stream.of(System.getenv("PATH").split(":", -1))
                .map(directory -> Path.of(directory).resolve(program))
                .filter(Files::isExecutable)
                .findFirst()
                .orElseThrow(() ->
                        new AssertionError(program + " is not installed. Run deploy/install-packages --for-tests."));
    }

    /** Loads it afresh, even if only its fragment is new. */
    public void open(String url) {
        page.navigate("about:blank");
        page.navigate(url);
    }

    /** What a reader sees in each element that matches. */
    public List<String> texts(String selector) {
        return visible(selector).allInnerTexts();
    }

    public void awaitText(String selector, String... parts) {
        eventually()
                .ignoreExceptionsInstanceOf(com.microsoft.playwright.PlaywrightException.class)
                .untilAsserted(() -> assertThat(String.join("\n", texts(selector)))
                        .as("%s, with the faults %s", selector, faults)
                        .contains(parts));
    }

    public void click(String selector, String label) {
        visible(selector)
                .and(page.getByText(label, new Page.GetByTextOptions().setExact(true)))
                .first()
                .click();
    }

    /** Types in, chooses from or ticks the fields of these names, which are a dialog's if one is open. */
    public void fill(String... namesAndTexts) {
        for (int at = 0; at < namesAndTexts.length; at += 2) {
            Locator field = page.locator("[name='" + namesAndTexts[at] + "']").last();
            switch (String.valueOf(field.evaluate("field => field.type"))) {
                case "select-one" -> field.selectOption(namesAndTexts[at + 1]);
                case "checkbox" -> field.setChecked(Boolean.parseBoolean(namesAndTexts[at + 1]));
                case "file" -> field.setInputFiles(Path.of(namesAndTexts[at + 1]));
                default -> field.fill(namesAndTexts[at + 1]);
            }
        }
    }

    /** Leaves pictures in {@code target/screenshots} for people to look at, and fails if a phone would have to scroll sideways. */
    public void photograph(String name) {
        page.setViewportSize(360, 740);
        assertThat(
                        page.evaluate(
                                "[...document.querySelectorAll('html, dialog')].every(one => one.scrollWidth <= one.clientWidth)"))
                .as("%s fits a phone", name)
                .isEqualTo(true);
        shoot(name + "-phone");
        page.setViewportSize(1440, 900);
        for (ColorScheme scheme : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
            page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
            shoot(name + "-" + scheme.name().toLowerCase(Locale.ROOT));
        }
    }

    private void shoot(String name) {
        page.screenshot(new Page.ScreenshotOptions().setPath(Path.of("target/screenshots", name + ".png")));
    }

    private Locator visible(String selector) {
        return page.locator(selector).filter(new Locator.FilterOptions().setVisible(true));
    }

    @Override
    public void close() {
        playwright.close();
    }
}
